package automation

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/oklog/ulid/v2"

	"readback/devices"
	"readback/internal/automation/routine"
	"readback/internal/plaintext"
	"readback/internal/store/atomicfile"
	"readback/internal/store/tokens"
	"readback/reconcile"
)

const maxDrafts = 20

// Draft is a routine that waits for a person. It never changes, so what is approved is what was read.
type Draft struct {
	ID      string    `json:"id"`
	Routine string    `json:"routine"`
	By      string    `json:"by"`
	Time    time.Time `json:"time"`
	YAML    string    `json:"yaml"`
	// Replaces is the text of the routine of the same id, if the draft is to take its place.
	Replaces string `json:"replaces,omitempty"`
}

func (m *Manager) approvedDir() string { return filepath.Join(m.DataDir, "approved") }

func (m *Manager) approvedFile(id string) string { return filepath.Join(m.approvedDir(), id+".yaml") }

// check reads a draft against the devices that a caller sees.
func (m *Manager) check(c devices.Caller, draft Draft) error {
	id, text, library := draft.Routine, draft.YAML, m.Library()
	home := library.Home
	home.Units = slices.DeleteFunc(slices.Clone(home.Units), func(u reconcile.Unit) bool { return !c.Rights.Sees(u.Device) })
	if id == "" {
		return devices.Errorf(devices.ErrInvalid, "a draft needs an id")
	}
	// What a person reads must be what the parser reads.
	if strings.ContainsFunc(text, func(r rune) bool { return r != '\n' && !unicode.IsGraphic(r) }) {
		return devices.Errorf(devices.ErrInvalid, "a draft may have only visible characters, spaces and line feeds")
	}
	def, err := routine.Parse("draft", id, []byte(text), home)
	if err == nil {
		err = admits(*library, def, draft.Replaces)
	}
	if err == nil {
		err = m.linkDraft(c, def)
	}
	if err != nil {
		return devices.Errorf(devices.ErrInvalid, "%s", plaintext.Shorten(err.Error(), reconcile.MaxNotice))
	}
	return nil
}

// linkDraft lets a draft run only the routines that its author sees.
func (m *Manager) linkDraft(c devices.Caller, def *routine.Routine) error {
	seen := routine.Library{Routines: []*routine.Routine{def}}
	for _, other := range m.Library().Routines {
		if other.ID != def.ID && m.sees(c, other.Mentions) {
			seen.Routines = append(seen.Routines, other)
		}
	}
	if problems := seen.Link(); len(problems) > 0 {
		return problems
	}
	return nil
}

// Draft checks a routine and keeps it for a person to approve. Until then it does nothing.
func (m *Manager) Draft(c devices.Caller, id, text string) (Draft, error) {
	now, _ := m.Engine.Now()
	draft := Draft{ID: ulid.Make().String(), Routine: id, By: c.Name, Time: now, YAML: text}
	if old, err := m.Find(c, id); err == nil {
		// The remark is part of the text, so that it shows wherever a person reads the draft.
		draft.Replaces, draft.YAML = old.Source, fmt.Sprintf("# This replaces the routine %s.\n%s", id, text)
	}
	if err := cmp.Or(mustWrite(c), m.check(c, draft)); err != nil {
		return Draft{}, err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if len(m.drafts) >= maxDrafts {
		return Draft{}, devices.Errorf(devices.ErrBusy, "%d drafts are waiting already; a person must decide one", maxDrafts)
	}
	m.drafts[draft.ID] = draft
	save(m, draftKey+draft.ID, draft, false)
	m.announce(fmt.Sprintf("%s drafted the routine %s. It does nothing until a person approves it; %s", c.Name, id, draftHint),
		m.say("{1} has drafted a routine. It does nothing until you read and approve it.", "{1}起草了一个例程。你看过并批准之后它才会生效。", c.Name))
	return draft, nil
}

// draftHint ends the notice of a new draft.
const draftHint = "read it with: gateway routine drafts"

// AnnouncesDraft reports whether a notice tells of a new draft. Whoever shows the drafts themselves leaves it out.
func AnnouncesDraft(notice devices.Alert) bool { return strings.HasSuffix(notice.Message, draftHint) }

// Drafts lists the waiting drafts, oldest first: all for a caller who sees everything, and otherwise its own.
func (m *Manager) Drafts(c devices.Caller) []Draft {
	m.mu.Lock()
	defer m.mu.Unlock()
	list := []Draft{}
	for _, id := range slices.Sorted(maps.Keys(m.drafts)) {
		if draft := m.drafts[id]; c.Rights.SeesAll() || draft.By == c.Name {
			list = append(list, draft)
		}
	}
	return list
}

// Decide approves a draft, which then is a routine like any other, or discards it.
func (m *Manager) Decide(c devices.Caller, id string, approve bool) error {
	if err := tokens.MustAdminister(c); err != nil {
		return err
	}
	m.loading.Lock()
	defer m.loading.Unlock()
	m.mu.Lock()
	draft, found := m.drafts[id]
	m.mu.Unlock()
	if !found {
		return devices.Errorf(devices.ErrNotFound, "there is no draft with the id %.40q; gateway routine drafts prints the ids", id)
	}
	if approve {
		if err := m.check(c, draft); err != nil {
			return err
		}
		draft.YAML = m.heading(draft, c.Name) + draft.YAML
		if err := cmp.Or(m.check(c, draft), os.MkdirAll(m.approvedDir(), 0o750)); err != nil {
			return err
		}
		if err := atomicfile.Write(m.approvedFile(draft.Routine), []byte(draft.YAML), 0o640); err != nil {
			return err
		}
		m.reload(m.configured, m.Journal.Head())
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.drafts, id)
	m.forget(draftKey + id)
	return nil
}

// Remove deletes a routine that began as a draft, which brings back one of the config that it replaced. The others are the person's own files.
func (m *Manager) Remove(c devices.Caller, id string) error {
	if err := tokens.MustAdminister(c); err != nil {
		return err
	}
	m.loading.Lock()
	defer m.loading.Unlock()
	err := fs.ErrNotExist
	if filepath.IsLocal(id) && filepath.Base(id) == id {
		err = os.Remove(m.approvedFile(id))
	}
	switch {
	case err == nil:
		m.reload(m.configured, m.Journal.Head())
	case m.configured.Routine(id) != nil:
		return devices.Errorf(devices.ErrInvalid, "%s is part of the config; delete it there, and reload", id)
	case errors.Is(err, fs.ErrNotExist):
		return devices.Errorf(devices.ErrNotFound, "there is no routine %.70q", id)
	}
	return err
}
