package backup

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"readback/devices"
	"readback/internal/config"
	"readback/internal/store/journal"
	"readback/reconcile"
)

const pemText = "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n"

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// card is a directory with etc/ for the config, and lib/ for the data.
type card struct {
	t    *testing.T
	root string
}

func (c card) path(name string) string { return filepath.Join(c.root, name) }
func (c card) target() Target          { return Target{Config: c.path("etc/gateway.yaml")} }

func (c card) write(name, text string) {
	must(c.t, errors.Join(os.MkdirAll(filepath.Dir(c.path(name)), 0o750), os.WriteFile(c.path(name), []byte(text), 0o600)))
}

func (c card) config() *config.Config {
	cfg, err := config.Locate(c.target().Config)
	must(c.t, err)
	return cfg
}

// livedIn has the word in each of its files, and in its journal.
func livedIn(t *testing.T, word string) card {
	c := card{t, t.TempDir()}
	c.write("etc/gateway.yaml", "data_dir: ../lib\nhttp: {tls: {cert: tls/both.pem, key: tls/both.pem}}\ndevices: [] # "+word)
	c.write("etc/tls/both.pem", pemText+word)
	for _, name := range []string{"etc/env", "etc/routines/" + word + ".yaml", "lib/token", "lib/notes.md", "lib/homekit/accessories/" + word + ".json"} {
		c.write(name, word)
	}
	j, err := journal.Open(c.path("lib"), journal.Options{})
	must(t, err)
	j.Append(reconcile.Entry{Saves: []reconcile.Save{{Key: "word", Value: []byte(`"` + word + `"`)}}})
	must(t, j.Close())
	return c
}

func (c card) backUp() []byte {
	var out bytes.Buffer
	must(c.t, WriteStopped(c.t.Context(), c.config(), "test", &out))
	return out.Bytes()
}

func (c card) restore(backup []byte, target Target) (Report, error) {
	path := filepath.Join(c.t.TempDir(), "backup")
	must(c.t, os.WriteFile(path, backup, 0o600))
	return Restore(c.t.Context(), path, target)
}

// files has every file's text by its name.
func (c card) files() map[string]string {
	all := map[string]string{}
	must(c.t, fs.WalkDir(os.DirFS(c.root), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(c.path(name))
		all[name] = string(data)
		return err
	}))
	return all
}

// plainFiles are those in use, apart from the journal's.
func (c card) plainFiles() map[string]string {
	all := c.files()
	maps.DeleteFunc(all, func(name, _ string) bool {
		return journal.Owns(filepath.Base(name)) || strings.Contains(name, asidePrefix)
	})
	return all
}

// start opens a copy of the journal in a directory, as a gateway would.
func start(t *testing.T, dir string) (word, lost string) {
	copied := t.TempDir()
	must(t, os.CopyFS(copied, os.DirFS(dir)))
	j, err := journal.Open(copied, journal.Options{})
	must(t, err)
	defer func() { must(t, j.Close()) }()
	saved, err := journal.Load[string](j, "word")
	must(t, err)
	return saved[""], j.Lost()
}

func TestABackupFillsABlankCard(t *testing.T) {
	old, blank := livedIn(t, "old"), card{t, t.TempDir()}
	want := old.plainFiles()
	for _, stays := range []string{"lib/outputs.json", "lib/journal.db.damaged-1", "lib/backups/a", "lib/before-restore-1/token", "etc/other"} {
		old.write(stays, "not wanted")
	}
	_, err := blank.restore(old.backUp(), blank.target())
	must(t, err)
	if got := blank.files(); !maps.Equal(blank.plainFiles(), want) || len(got) != len(want)+1 {
		t.Errorf("it has %v", slices.Sorted(maps.Keys(got)))
	}
	blank.backUp() // opening the journal must not use up its mark
	if word, lost := start(t, blank.path("lib")); word != "old" || !strings.Contains(lost, "restored") {
		t.Errorf("the journal has %q, and lost %q", word, lost)
	}
}

func TestARestoreKeepsWhatItReplaces(t *testing.T) {
	old, used := livedIn(t, "old"), livedIn(t, "new")
	used.write("lib/approved/later.yaml", "new")
	before := used.plainFiles()
	used.write("lib/journal.db.damaged-1", "new")
	report, err := used.restore(old.backUp(), used.target())
	must(t, err)
	if got := used.plainFiles(); !maps.Equal(got, old.plainFiles()) {
		t.Errorf("it has %v", got)
	}
	after, aside := used.files(), filepath.Base(report.Kept[0])
	before["lib/journal.db.damaged-1"] = "new"
	for name, text := range before {
		if kept := strings.Replace(name, "/", "/"+aside+"/", 1); after[kept] != text {
			t.Errorf("%s has %q", kept, after[kept])
		}
	}
	if word, lost := start(t, report.Kept[0]); word != "new" || lost != "" {
		t.Errorf("the journal that was kept has %q, and lost %q", word, lost)
	}
}

func TestADryRunAndARunningGatewayChangeNothing(t *testing.T) {
	backup, used := livedIn(t, "old").backUp(), livedIn(t, "new")
	before := used.files()
	_, err := used.restore(backup, Target{Config: used.target().Config, DryRun: true})
	must(t, err)
	running, err := journal.Lock(used.path("lib"))
	must(t, err)
	defer func() { must(t, running.Close()) }()
	if _, err := used.restore(backup, used.target()); !errors.Is(err, journal.ErrInUse) {
		t.Errorf("beside a gateway: %v", err)
	}
	elsewhere := repack(t, backup, edit(configName, "data_dir: ../other\nhttp: {tls: {cert: tls/both.pem}}"))
	if _, err := used.restore(elsewhere, used.target()); !errors.Is(err, journal.ErrInUse) {
		t.Errorf("beside a gateway with another data_dir: %v", err)
	}
	if !maps.Equal(before, used.files()) {
		t.Error("something has changed")
	}
}

type entry struct {
	tar.Header
	data []byte
}

// repack makes a sound tar.gz with other entries, and a manifest that counts them.
func repack(t *testing.T, backup []byte, change func([]entry) []entry) []byte {
	unzipped, err := gzip.NewReader(bytes.NewReader(backup))
	must(t, err)
	var entries []entry
	for archive := tar.NewReader(unzipped); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		data, readErr := io.ReadAll(archive)
		must(t, errors.Join(err, readErr))
		entries = append(entries, entry{*header, data})
	}
	count := len(entries)
	if entries = change(entries); len(entries) > count {
		entries[0].data = fmt.Appendf(nil, `{"format": 1, "files": %d}`, len(entries)-1)
	}
	var out bytes.Buffer
	zipped := gzip.NewWriter(&out)
	archive := tar.NewWriter(zipped)
	for _, e := range entries {
		e.Size = int64(len(e.data))
		must(t, archive.WriteHeader(&e.Header))
		_, err := archive.Write(e.data)
		must(t, err)
	}
	must(t, errors.Join(archive.Close(), zipped.Close()))
	return out.Bytes()
}

func edit(name, text string) func([]entry) []entry {
	return func(entries []entry) []entry {
		entries[slices.IndexFunc(entries, func(e entry) bool { return e.Name == name })].data = []byte(text)
		return entries
	}
}

func add(header tar.Header) func([]entry) []entry {
	return func(entries []entry) []entry { return append(entries, entry{Header: header}) }
}

// database is a journal's file, or a new one, after a statement.
func database(t *testing.T, from, statement string) string {
	c := card{t, t.TempDir()}
	c.write("db", from)
	db, err := sql.Open("sqlite3", c.path("db"))
	must(t, err)
	_, err = db.Exec(statement)
	must(t, errors.Join(err, db.Close()))
	return c.files()["db"]
}

func TestABadFileChangesNothing(t *testing.T) {
	old, used := livedIn(t, "old"), livedIn(t, "new")
	good, plainJournal := old.backUp(), old.files()["lib/journal.db"]
	used.write("home/letter", "somebody else's")
	before := used.files()
	refused := func(name string, backup []byte, want string) {
		t.Helper()
		_, err := used.restore(backup, used.target())
		if !errors.Is(err, devices.ErrInvalid) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", name, err, want)
		}
		if !maps.Equal(before, used.files()) {
			t.Fatalf("%s has changed something", name)
		}
	}
	changed := func(change func([]entry) []entry) []byte { return repack(t, good, change) }
	newer := database(t, plainJournal, "PRAGMA user_version = 99")

	refused("empty", nil, "not a backup")
	refused("text", []byte("devices: []\n"), "not a backup")
	refused("another archive", changed(func(e []entry) []entry { return e[1:] }), "not a backup")
	refused("another database", []byte(database(t, "", "CREATE TABLE recipes (name)")), "no journal")
	refused("a cut journal", []byte(plainJournal[:len(plainJournal)-4096]), "damaged")
	refused("a newer journal", []byte(newer), "newer gateway")
	refused("a newer journal inside", changed(edit(journal.FileName, newer)), "newer gateway")
	refused("a damaged journal inside", changed(edit(journal.FileName, "junk")), "damaged")
	refused("a newer format", changed(edit(manifestName, `{"format": 2, "version": "9.0"}`)), `newer gateway "9.0"`)
	refused("a missing file", changed(func(e []entry) []entry { return slices.Delete(e, 2, 3) }), "missing")
	refused("a link", changed(add(tar.Header{Name: "data/link", Typeflag: tar.TypeSymlink, Linkname: used.root})), "data/link")
	refused("a key that is none", changed(edit("config/tls/both.pem", "#!/bin/sh")), "no PEM")
	refused("another's directory", changed(edit(configName, "data_dir: ../home")), "letter")
	refused("a file and a directory", changed(add(tar.Header{Name: "data/token/more"})), "as a directory")
	for _, name := range []string{
		"../escaped", used.path("escaped"), "data/../../escaped", "config/../escaped", "outside" + used.path("escaped"),
		"config/unnamed", "data/journal.db-wal", "data/outputs.json", "data/token", "other",
	} {
		refused(name, changed(add(tar.Header{Name: name})), name)
	}
	refused("the last byte cut", good[:len(good)-1], "cut short")
	for at := 20; at < len(good); at += len(good) / 25 {
		refused(fmt.Sprint("cut at ", at), good[:at], "cut short")
		flipped := slices.Clone(good)
		flipped[at] ^= 0x55
		refused(fmt.Sprint("flipped at ", at), flipped, "")
	}
}

func TestACopyOfTheJournalMadeByHandIsMarked(t *testing.T) {
	old, used := livedIn(t, "old"), livedIn(t, "new")
	before := used.plainFiles()
	_, err := used.restore([]byte(old.files()["lib/journal.db"]), used.target())
	must(t, err)
	if word, lost := start(t, used.path("lib")); word != "old" || !strings.Contains(lost, "restored") || !maps.Equal(before, used.plainFiles()) {
		t.Errorf("the journal has %q, and lost %q", word, lost)
	}
}

func TestAnInterruptedRestoreLosesNothing(t *testing.T) {
	old := livedIn(t, "old")
	backup := old.backUp()
	errDisk := errors.New("the disk fails")
	for failing := 1; ; failing++ {
		used := livedIn(t, "new")
		before := used.plainFiles()
		// The copy is the card as a power cut would leave it.
		cut, target, step := card{t, t.TempDir()}, used.target(), 0
		target.beforeRename = func() error {
			if step++; step != failing {
				return nil
			}
			must(t, os.CopyFS(cut.root, os.DirFS(used.root)))
			return errDisk
		}
		if _, err := used.restore(backup, target); err == nil && failing > 10 {
			return
		} else if !errors.Is(err, errDisk) {
			t.Fatalf("step %d: %v", failing, err)
		}
		if word, lost := start(t, used.path("lib")); word != "new" || lost != "" || !maps.Equal(before, used.plainFiles()) {
			t.Errorf("step %d was not undone: %q, %q, %v", failing, word, lost, used.plainFiles())
		}

		if word, lost := start(t, cut.path("lib")); word != "new" && lost == "" {
			t.Errorf("after a power cut at step %d, starts are allowed", failing)
		}
		_, err := cut.restore(backup, cut.target())
		must(t, err)
		if got := cut.plainFiles(); !maps.Equal(got, old.plainFiles()) {
			t.Errorf("after a power cut at step %d, a second restore gives %v", failing, got)
		}
		cut.mustHaveKept(before, failing)
	}
}

func (c card) mustHaveKept(files map[string]string, step int) {
	after := c.files()
	for name, text := range files {
		kept, _ := fs.Glob(os.DirFS(c.root), strings.Replace(name, "/", "/"+asidePrefix+"*/", 1))
		if !slices.ContainsFunc(kept, func(path string) bool { return after[path] == text }) {
			c.t.Errorf("a power cut at step %d loses %s", step, name)
		}
	}
	asides, _ := filepath.Glob(c.path("lib/" + asidePrefix + "*"))
	if !slices.ContainsFunc(asides, func(dir string) bool { word, _ := start(c.t, dir); return word == "new" }) {
		c.t.Errorf("a power cut at step %d loses the journal", step)
	}
}

func TestFilesOutsideComeBackOnlyWhereTheyAreMissing(t *testing.T) {
	c := livedIn(t, "old")
	c.write("etc/gateway.yaml", "data_dir: ../lib\nautomation_dir: ../git\nmqtt: {tls: {ca: "+c.path("certs/ca.pem")+"}}")
	c.write("certs/ca.pem", pemText)
	c.write("git/orders/night.yaml", "old")
	backup := c.backUp()
	c.write("certs/ca.pem", "renewed")
	must(t, os.RemoveAll(c.path("git")))
	report, err := c.restore(backup, c.target())
	must(t, err)
	if got := c.files(); got["certs/ca.pem"] != "renewed" || got["git/orders/night.yaml"] != "old" || !slices.Equal(report.Left, []string{c.path("certs/ca.pem")}) {
		t.Errorf("got %+v", report)
	}
}

func TestTheServiceCanReadWhatIsRestored(t *testing.T) {
	old, blank := livedIn(t, "old"), card{t, t.TempDir()}
	must(t, os.Chmod(old.path("lib/token"), 0o757))
	service, root := Owner{os.Geteuid(), os.Getegid()}, Owner{os.Geteuid(), os.Getegid()}
	if os.Geteuid() == 0 {
		service, root = Owner{901, 902}, Owner{0, 902}
	}
	_, err := blank.restore(old.backUp(), Target{Config: blank.target().Config, Service: &service})
	must(t, err)
	blank.backUp()
	for name, mode := range map[string]fs.FileMode{
		"etc/gateway.yaml": 0o640, "etc/env": 0o640, "etc/tls": 0o750, "etc/tls/both.pem": 0o640, "etc/routines": 0o750,
		"lib": 0o750, "lib/token": 0o640, "lib/journal.db": 0o600, "lib/journal.exists": 0o600,
		"lib/homekit": 0o700, "lib/homekit/accessories/old.json": 0o600,
	} {
		want := service
		if strings.HasPrefix(name, "etc") {
			want = root
		}
		info, err := os.Stat(blank.path(name))
		must(t, err)
		if got := ownerOf(blank.path(name)); info.Mode().Perm() != mode || got != want {
			t.Errorf("%s has mode %o and owner %v", name, info.Mode().Perm(), got)
		}
	}
}

func TestADamagedJournalIsNotBackedUpButCanBeReplaced(t *testing.T) {
	c := livedIn(t, "old")
	backup := c.backUp()
	c.write("lib/journal.db", "junk")
	if err := WriteStopped(t.Context(), c.config(), "", io.Discard); !errors.Is(err, errNoJournal) || c.files()["lib/journal.db"] != "junk" {
		t.Errorf("got %v", err)
	}
	_, err := c.restore(backup, c.target())
	must(t, err)
	if word, _ := start(t, c.path("lib")); word != "old" {
		t.Errorf("the journal has %q", word)
	}
}
