package esphome_test

import (
	"bufio"
	"context"
	"encoding/hex"
	"encoding/json"
	"io"
	"maps"
	"net"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"google.golang.org/protobuf/encoding/protowire"

	"readback/devices"
	"readback/drivers/esphome"
	"readback/internal/config"
	"readback/internal/lab/rig/rigtest"
)

// recording has frames in hex, made with the message classes of aioesphomeapi, for what the simulator does not have.
type recording struct {
	name                  string
	minor                 byte
	entry, listing, state string
	reads, set, command   string
}

var recordings = []recording{
	{"a cover before positions", 0, "kind: cover",
		"00080d15010000001a0158", "0005160d01000000", "position=100", "position=0", "00091e0d0100000010011801"},
	{"a nearly shut cover", 14, "kind: cover",
		"000a0d15010000001a01583001", "000a160d010000001d6f12833a", "position=1", "position=25", "000c1e0d0100000020012d0000803e"},
	{"a fan before levels", 3, "kind: fan, properties: [speed]",
		"000a0e15010000001a01583001", "0009170d0100000010012001", "on=true speed=67", "speed=100", "000d1f0d010000001001180120012802"},
	{"a light before colour modes", 5, "kind: light, properties: [brightness, color]",
		"000c0f15010000001a015828013001", "0011180d0100000010011d0000003f250000803f", "brightness=50 color=#ff0000 on=true", "color=blue", "0012200d010000001001180130014d0000803f7001"},
	{"a thermostat in Fahrenheit", 19, "kind: thermostat",
		"00122e15010000001a01583a020006d80101e00101", "00112f0d0100000010061d0000c07f2500008842", "mode=auto target=20", "mode=auto target=25", "0010300d010000001001180620012d00009a42"},
	{"an older thermostat with two targets", 10, "kind: thermostat",
		"00102e15010000001a015830013a0400010203", "00112f0d0100000010022d00009041350000d041", "mode=cool target=26", "target=24", "000c300d0100000040014d0000c041"},
	{"a lock on its way", 14, "kind: lock",
		"00083a15010000001a0158", "00073b0d010000001004", "locked=false moving", "locked=true", "00073c0d010000001001"},
	{"an opening valve on a sub-device", 14, "kind: valve, safety: {max_on: 1h}",
		"000a6d15010000001a01586009", "00096e0d0100000018012009", "open=true moving", "open=false", "00096f0d0100000010012809"},
}

// play is plain firmware with one entity. It passes on each command, with its type as the first byte.
func play(conn net.Conn, minor byte, listing, state []byte, commands chan<- []byte) {
	out := make(chan []byte, 1000)
	defer close(out)
	go func() {
		for frame := range out {
			_, _ = conn.Write(frame)
		}
	}()
	answers := map[byte][]byte{1: {0, 4, 2, 8, 1, 16, minor}, 3: {0, 0, 4}, 5: nil, 7: {0, 0, 8}, 8: nil, 9: {0, 0, 10}, 11: append(listing, 0, 0, 19), 20: state}
	for in := bufio.NewReader(conn); ; {
		header := make([]byte, 3)
		_, _ = io.ReadFull(in, header)
		body := make([]byte, header[1])
		if _, err := io.ReadFull(in, body); err != nil || header[2] == 0 {
			return
		}
		if answer, known := answers[header[2]]; known {
			out <- answer
		} else {
			commands <- append(header[2:], body...)
		}
	}
}

func start(t *testing.T, r recording, listing, state []byte) (devices.Device, devices.Driver, <-chan []byte) {
	cfg, err := config.Parse("", []byte(house("{id: x, "+r.entry+", driver: {type: esphome, host: a, entity: X}}")), config.Options{})
	if err != nil {
		t.Fatal(err)
	}
	d, commands := cfg.House.Units[0].Device, make(chan []byte, 10)
	driver := esphome.New(esphome.Config{Host: "a", Entity: "X"}, d, &esphome.Nodes{Dial: func(context.Context, string) (net.Conn, error) {
		near, far := net.Pipe()
		go play(far, r.minor, listing, state, commands)
		return near, nil
	}})
	if err := driver.Start(func(devices.Observation) {}); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = driver.Close() })
	return d, driver, commands
}

func unhex(text string) []byte {
	data, _ := hex.DecodeString(text)
	return data
}

// fieldsOf lists a command's type and the fields that are not zero, in whatever order they came.
func fieldsOf(command []byte) map[protowire.Number]string {
	fields := map[protowire.Number]string{0: string(command[:1])}
	for body := command[1:]; len(body) > 0; {
		number, kind, tagSize := protowire.ConsumeTag(body)
		end := tagSize + protowire.ConsumeFieldValue(number, kind, body[tagSize:])
		if value := string(body[tagSize:end]); strings.Trim(value, "\x00") != "" {
			fields[number] = value
		}
		body = body[end:]
	}
	return fields
}

func TestOtherVersionsAndShapes(t *testing.T) {
	for _, r := range recordings {
		synctest.Test(t, func(t *testing.T) {
			d, driver, commands := start(t, r, unhex(r.listing), unhex(r.state))
			obs, err := driver.Read(t.Context())
			if got := obs.State.String() + map[bool]string{true: " moving"}[obs.Moving]; err != nil || got != r.reads {
				t.Errorf("%s reads %q, %v", r.name, got, err)
			}
			set, _ := d.Target(rigtest.State(r.set))
			if err := driver.Write(t.Context(), devices.Command{Set: set}); err != nil {
				t.Fatalf("%s: %v", r.name, err)
			}
			if got := <-commands; !maps.Equal(fieldsOf(got), fieldsOf(unhex(r.command)[2:])) {
				t.Errorf("%s is sent %x, want %s", r.name, got, r.command[4:])
			}
		})
	}
}

// FuzzNode has a node send anything. A read then ends, with an error or with values that can be stored.
func FuzzNode(f *testing.F) {
	for i, r := range recordings {
		f.Add(uint8(i), unhex(r.listing), unhex(r.state))
	}
	f.Add(uint8(0), unhex("00ffffffff0f0d"), []byte{1, 0, 1, 1})
	f.Fuzz(func(t *testing.T, which uint8, listing, state []byte) {
		synctest.Test(t, func(t *testing.T) {
			r := recordings[int(which)%len(recordings)]
			d, driver, _ := start(t, r, listing[:len(listing):len(listing)], state)
			ctx, cancel := context.WithTimeout(t.Context(), time.Second)
			defer cancel()
			obs, err := driver.Read(ctx)
			if _, unstorable := json.Marshal(obs.State); err == nil && unstorable != nil {
				t.Errorf("it reads %s", obs.State)
			}
			set, _ := d.Target(rigtest.State(r.set))
			_ = driver.Write(ctx, devices.Command{Set: set})
		})
	})
}
