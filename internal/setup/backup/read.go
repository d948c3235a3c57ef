package backup

import (
	"archive/tar"
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"readback/devices"
	"readback/internal/store/journal"
)

// maxJournal is far beyond what any journal's limits allow.
const maxJournal = 64 << 30

var errForeign = errors.New("it is not a backup of Readback")

// contents is a backup that has been read to its end, and found sound.
type contents struct {
	// The manifest is zero, and there are no files, in a backup of the journal alone.
	manifest
	files []file
	// journalPath is where the journal has been unpacked.
	journalPath string
}

// read unpacks a backup's journal into a scratch directory, and the rest into memory.
func read(ctx context.Context, path, scratch string) (*contents, error) {
	source, err := os.Open(path)
	if err != nil {
		return nil, devices.Errorf(devices.ErrInvalid, "%s", err)
	}
	defer func() { _ = source.Close() }() // it was only read
	c := &contents{journalPath: filepath.Join(scratch, journal.FileName)}
	stream := bufio.NewReader(untilDone{ctx, source})
	switch head, _ := stream.Peek(64); {
	case bytes.HasPrefix(head, []byte("SQLite format 3")):
		err = c.unpackJournal(stream)
	case bytes.HasPrefix(head, []byte{0x1f, 0x8b}):
		err = c.unpack(stream)
	case bytes.HasPrefix(head, []byte(manifestName)):
		err = errors.New("it has been unzipped, as some browsers do, and has lost its checksum; use the original, or gzip it again")
	default:
		err = errForeign
	}
	if err == nil {
		if err = journal.Check(c.journalPath); err != nil {
			err = fmt.Errorf("it has no journal that this gateway can use: %w", err)
		}
	}
	var ofDisk *fs.PathError
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case err == nil || errors.As(err, &ofDisk):
		return c, err
	}
	return nil, devices.Errorf(devices.ErrInvalid, "%s: %s", path, err)
}

// damaged names a failure to read on.
func damaged(err error) error {
	var ofDisk *fs.PathError
	switch {
	case err == nil || errors.As(err, &ofDisk):
		return err
	case errors.Is(err, io.ErrUnexpectedEOF):
		return errors.New("it is cut short")
	}
	return fmt.Errorf("it is damaged (%w)", err)
}

func (c *contents) unpack(stream io.Reader) error {
	unzipped, err := gzip.NewReader(stream)
	if err != nil {
		return damaged(err)
	}
	archive := tar.NewReader(unzipped)
	if err := c.readManifest(archive); err != nil {
		return err
	}
	seen, room := map[string]bool{}, int64(maxBytes)
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return damaged(err)
		}
		if !isEntry(header) || seen[header.Name] {
			return fmt.Errorf("it is damaged: no backup has an entry like %.200q", header.Name)
		}
		seen[header.Name] = true
		if header.Name == journal.FileName {
			err = c.unpackJournal(archive)
		} else if room -= header.Size; room < 0 || len(seen) > maxFiles+1 {
			err = errors.New("it holds more than any backup does")
		} else {
			err = c.keep(header, archive)
		}
		if err != nil {
			return err
		}
	}
	// The checksum of the whole follows the archive's end.
	if _, err := io.CopyN(io.Discard, unzipped, 1<<20); !errors.Is(err, io.EOF) {
		return damaged(errors.Join(err, errors.New("its end is wrong")))
	}
	if len(seen) != c.Files || !seen[configName] || !seen[journal.FileName] {
		return errors.New("it is damaged: some of its files are missing")
	}
	return nil
}

func (c *contents) readManifest(archive *tar.Reader) error {
	header, err := archive.Next()
	if errors.Is(err, io.EOF) || errors.Is(err, tar.ErrHeader) || (err == nil && header.Name != manifestName) {
		return errForeign
	}
	if err == nil {
		err = json.NewDecoder(io.LimitReader(archive, 1<<20)).Decode(&c.manifest)
	}
	switch {
	case err != nil:
		return damaged(err)
	case c.Format > format:
		return fmt.Errorf("the newer gateway %.60q made it in format %d, and this one reads up to %d; install that gateway first", c.Version, c.Format, format)
	case c.Format < 1:
		return errForeign
	}
	return nil
}

// isEntry admits only plain files under plain names: no link, and no name that leads out of its part.
func isEntry(header *tar.Header) bool {
	name := header.Name
	if header.Typeflag != tar.TypeReg || !filepath.IsLocal(name) || filepath.Clean(name) != name {
		return false
	}
	inPart := func(part string) bool { return strings.HasPrefix(name, part) }
	return name == configName || name == journal.FileName || slices.ContainsFunc([]string{configPart, outsidePart, dataPart}, inPart)
}

func (c *contents) keep(header *tar.Header, content io.Reader) error {
	data, err := io.ReadAll(content)
	c.files = append(c.files, file{header.Name, header.FileInfo().Mode().Perm(), data})
	return damaged(err)
}

func (c *contents) unpackJournal(content io.Reader) error {
	out, err := os.OpenFile(c.journalPath, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, io.LimitReader(content, maxJournal))
	return errors.Join(damaged(err), out.Close())
}

// text is empty for a file that the backup lacks.
func (c *contents) text(name string) []byte {
	if i := slices.IndexFunc(c.files, func(f file) bool { return f.name == name }); i >= 0 {
		return c.files[i].data
	}
	return nil
}
