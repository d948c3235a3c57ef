package dashboard

import (
	"io/fs"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"
)

func get(path string, header http.Header) *httptest.ResponseRecorder {
	mux := http.NewServeMux()
	mux.Handle("GET /{$}", Handler())
	mux.Handle("GET /page/{file}", Handler())
	req, answer := httptest.NewRequest(http.MethodGet, path, nil), httptest.NewRecorder()
	req.Header = header
	mux.ServeHTTP(answer, req)
	return answer
}

// source returns the page's files by name, as they are served.
func source(t *testing.T) map[string]string {
	paths, err := fs.Glob(files, "page/*")
	if err != nil {
		t.Fatal(err)
	}
	texts := map[string]string{}
	for _, path := range paths {
		texts[strings.TrimPrefix(path, "page/")] = get("/"+path, nil).Body.String()
	}
	return texts
}

func TestThePageIsSmallAndWhole(t *testing.T) {
	texts, size := source(t), 0
	references := regexp.MustCompile(`(?:from "\./|"page/)([\w.]+)"`)
	for name, text := range texts {
		size += len(text)
		for _, match := range references.FindAllStringSubmatch(text, -1) {
			if texts[match[1]] == "" {
				t.Errorf("%s needs %s", name, match[1])
			}
		}
		if strings.Contains(strings.ReplaceAll(text, "http://www.w3.org/2000/svg", ""), "://") {
			t.Errorf("%s has an outside address", name)
		}
	}
	if t.Logf("the page has %d bytes", size); size >= 150_000 {
		t.Error("that is not under 150 KB")
	}
}

func TestEachPhraseIsUsedAndKeepsItsValues(t *testing.T) {
	texts := source(t)
	phrases := regexp.MustCompile(`(?m)^(".*"|\w+):\s+"(.*)",$`).FindAllStringSubmatch(texts["zh.js"], -1)
	if len(phrases) < 100 {
		t.Fatalf("only %d phrases were found", len(phrases))
	}
	delete(texts, "zh.js")
	var code strings.Builder
	for _, text := range texts {
		code.WriteString(text)
	}
	for _, phrase := range phrases {
		english, chinese := strings.Trim(phrase[1], `"`), phrase[2]
		if !strings.Contains(code.String(), `"`+english+`"`) {
			t.Errorf("%q is not used", english)
		}
		for _, value := range []string{"{0}", "{1}", "{2}", "{3}"} {
			if strings.Contains(english, value) != strings.Contains(chinese, value) {
				t.Errorf("%q and %q differ in %s", english, chinese, value)
			}
		}
	}
}

func TestFilesComeWithThePolicyAndCanBeCached(t *testing.T) {
	for path, kind := range map[string]string{"/": "text/html", "/page/main.js": "text/javascript", "/page/base.css": "text/css", "/page/manifest.json": "application/manifest", "/page/icon.png": "image/png"} {
		header := get(path, nil).Header()
		policy := header.Get("Content-Security-Policy")
		if !strings.HasPrefix(header.Get("Content-Type"), kind) || !strings.HasPrefix(policy, "default-src 'none'") || strings.Contains(policy, "unsafe") {
			t.Errorf("%s: %v", path, header)
		}
		if again := get(path, http.Header{"If-None-Match": {header.Get("ETag")}}); again.Code != http.StatusNotModified {
			t.Errorf("%s again: %d", path, again.Code)
		}
	}
	for _, path := range []string{"/page/nothing.js", "/page/..%2Fdashboard.go"} {
		if code := get(path, nil).Code; code != http.StatusNotFound {
			t.Errorf("%s: %d", path, code)
		}
	}
}
