package hapconn

import "testing"

func TestTrailingCommasAreMendedOutsideStrings(t *testing.T) {
	for body, want := range map[string]string{
		`{"a":[1,2,],}`:          `{"a":[1,2 ] }`,
		"[{},\r\n]":              "[{} \r\n]",
		`{"a":",}","b":"\",]",}`: `{"a":",}","b":"\",]" }`,
		`["\\",]`:                `["\\" ]`,
	} {
		if got := string(withoutTrailingCommas([]byte(body))); got != want {
			t.Errorf("%s became %s", body, got)
		}
	}
}

func TestAPairingAnswerMayOmitItsStateButNotGiveAnother(t *testing.T) {
	request := TLV{Byte(TagState, 1)}
	answer := func(body TLV) error {
		var response Message
		response.Start[1], response.Body = "200", body.Encode()
		_, err := pairingAnswer(request, response)
		return err
	}
	if err := answer(TLV{{TagPublicKey, []byte("key")}}); err != nil {
		t.Error(err)
	}
	if answer(TLV{Byte(TagState, 4)}) == nil || answer(TLV{Byte(TagError, 2)}) == nil {
		t.Error("a wrong state or a refusal was accepted")
	}
}
