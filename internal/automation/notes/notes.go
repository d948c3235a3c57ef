// Package notes keeps what the house was asked to remember, in one small file that a person can edit.
package notes

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"sync"
	"time"
	"unicode"

	"readback/devices"
	"readback/internal/store/atomicfile"
)

const (
	// FileName is the file's name in the data directory.
	FileName = "notes.md"
	// MaxNote and MaxFile are in bytes.
	MaxNote, MaxFile = 400, 16 << 10

	heading = "# Notes\n\n"
)

// File is the notes file. It is read anew each time, so an edit counts at once.
type File struct {
	Path string
	mu   sync.Mutex
}

// Read returns the text, which is empty if there is no file. Of an oversized one it returns the beginning.
func (f *File) Read() (string, error) {
	text, err := f.read()
	return strings.ToValidUTF8(text[:min(len(text), MaxFile)], "\ufffd"), err
}

func (f *File) read() (string, error) {
	file, err := os.Open(f.Path)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	if err != nil {
		return "", err
	}
	data, err := io.ReadAll(io.LimitReader(file, MaxFile+1))
	return string(data), errors.Join(err, file.Close())
}

// Visible reports whether the caller may read the notes, which can speak of any device.
func Visible(c devices.Caller) bool { return c.Rights.SeesAll() }

// Add appends one line with its date and author. A full file loses nothing: the new note is refused.
func (f *File) Add(c devices.Caller, note string, now time.Time) error {
	note = strings.Join(strings.FieldsFunc(strings.ToValidUTF8(note, ""), func(r rune) bool {
		return unicode.IsSpace(r) || unicode.IsControl(r)
	}), " ")
	switch {
	case !Visible(c) || c.Rights.ReadOnly:
		return devices.Errorf(devices.ErrForbidden, "notes are for the whole house, so they need a token that sees all of it and may write")
	case c.Mode == devices.ModePlan:
		return devices.Errorf(devices.ErrForbidden, "mode plan writes no notes")
	case note == "" || len(note) > MaxNote:
		return devices.Errorf(devices.ErrInvalid, "a note must have 1 to %d bytes", MaxNote)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	text, err := f.read()
	if err != nil || strings.Contains(text, "): "+note+"\n") {
		return err
	}
	author := c.Name
	if !c.IsPerson() {
		author = "a model, for " + c.Name
	}
	if text == "" {
		text = heading
	} else if !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	if text += fmt.Sprintf("- %s (%s): %s\n", now.Format(time.DateOnly), author, note); len(text) > MaxFile {
		return devices.Errorf(devices.ErrInvalid, "the notes are full at %d KiB; a person must shorten %s in the data directory", MaxFile>>10, FileName)
	}
	return atomicfile.Write(f.Path, []byte(text), 0o660)
}
