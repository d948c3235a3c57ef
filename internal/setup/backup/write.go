package backup

import (
	"archive/tar"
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
	"time"

	"readback/internal/config"
	"readback/internal/store/journal"
)

// Source is a gateway whose journal is open.
type Source struct {
	Config  *config.Config
	Journal *journal.Journal
	Version string
}

// Write sends a whole backup. It has gathered everything before it sends the first byte.
func (s Source) Write(ctx context.Context, to io.Writer) (err error) {
	files, err := collect(s.Config.Path, s.Config.DataDir)
	if errors.Is(err, fs.ErrPermission) {
		return fmt.Errorf("%w; the gateway's user must be able to read it, on a packaged install by the group readback and mode 0640", err)
	} else if err != nil {
		return err
	}
	scratch, err := os.MkdirTemp("", "readback-backup-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(scratch)) }()
	copyPath := filepath.Join(scratch, journal.FileName)
	if err = s.Journal.Backup(ctx, copyPath); err == nil {
		err = journal.Check(copyPath) // or a backup that cannot be restored would push out one that can
	}
	if err != nil {
		return fmt.Errorf("copying the journal: %w", err)
	}
	return pack(ctx, to, manifest{format, s.Version, time.Now().Round(time.Second), len(files) + 1}, files, copyPath)
}

func pack(ctx context.Context, to io.Writer, m manifest, files []file, journalPath string) error {
	journalFile, err := os.Open(journalPath)
	if err != nil {
		return err
	}
	defer func() { _ = journalFile.Close() }() // it was only read
	info, err := journalFile.Stat()
	if err != nil {
		return err
	}
	zipped, _ := gzip.NewWriterLevel(to, gzip.BestSpeed) // the level is valid
	archive := tar.NewWriter(zipped)
	put := func(name string, mode fs.FileMode, size int64, content io.Reader) error {
		err := archive.WriteHeader(&tar.Header{Name: name, Mode: int64(mode), Size: size, ModTime: m.Made})
		if err == nil {
			_, err = io.Copy(archive, untilDone{ctx, content})
		}
		return err
	}
	head, _ := json.Marshal(m) // it holds only what JSON can
	for _, f := range append([]file{{manifestName, 0o600, head}}, files...) {
		if err := put(f.name, f.mode, int64(len(f.data)), bytes.NewReader(f.data)); err != nil {
			return err
		}
	}
	if err := put(journal.FileName, 0o600, info.Size(), journalFile); err != nil {
		return err
	}
	return errors.Join(archive.Close(), zipped.Close())
}

// untilDone ends a long copy with its context.
type untilDone struct {
	ctx context.Context
	io.Reader
}

func (r untilDone) Read(p []byte) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	return r.Reader.Read(p)
}
