package hapbridge

import (
	"crypto/sha512"
	"encoding/base64"
	"net"
	"strconv"
	"strings"

	"github.com/brutella/hap/accessory"

	"readback/internal/transport/hapconn"
)

// Announce makes the bridge known over mDNS until it stops.
func (b *Bridge) Announce(address *net.TCPAddr) {
	section := b.section.Load()
	suffix := strings.ToUpper(fingerprint([]byte(b.store.get().Identity.ID))[:4])
	announcement := hapconn.Announcement{
		Name: strings.ReplaceAll(section.Name, ".", " ") + " " + suffix, Host: "readback-" + suffix,
		Address: address, Interfaces: section.Interfaces, Text: b.text, Changed: b.announce, Log: b.hub.Log,
	}
	b.work.Go(func() { announcement.Run(b.ctx) })
}

func (b *Bridge) reannounce() {
	select {
	case b.announce <- struct{}{}:
	default:
	}
}

// text is the TXT record.
func (b *Bridge) text() map[string]string {
	state := b.store.get()
	setupHash := sha512.Sum512([]byte(state.SetupID + state.Identity.ID))
	unpaired := "1"
	if len(state.Pairings) > 0 {
		unpaired = "0"
	}
	return map[string]string{
		"id": state.Identity.ID, "md": manufacturer, "pv": "1.1", "ff": "0", "s#": "1", "sf": unpaired,
		"c#": strconv.Itoa(state.ConfigNumber), "ci": strconv.Itoa(int(accessory.TypeBridge)),
		"sh": base64.StdEncoding.EncodeToString(setupHash[:4]),
	}
}

// setupURI is the text of the QR code.
func setupURI(pin hapconn.PIN, setupID string) string {
	const overIP = 1 << 28
	code, _ := strconv.ParseUint(pin.Digits(), 10, 64) // a PIN is all digits
	payload := strings.ToUpper(strconv.FormatUint(uint64(accessory.TypeBridge)<<31|overIP|code, 36))
	return "X-HM://" + strings.Repeat("0", 9-len(payload)) + payload + setupID
}
