package automation

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"readback/devices"
	"readback/internal/automation/routine"
	"readback/internal/config/yamlfile"
)

// The gateway never writes to the config. An approved draft that replaces one of its routines names, in its
// first line, the text that it replaced. Once a person edits or deletes that routine, the config counts again.
const replacesPrefix = "# Replaces the config's version "

func fingerprint(def *routine.Routine) string {
	return fmt.Sprintf("%.8x", sha256.Sum256([]byte(def.Source)))
}

// heading is the first line of an approved draft's file. It needs the lock on loading.
func (m *Manager) heading(draft Draft, approver string) string {
	credit := fmt.Sprintf("Drafted by %s, approved by %s.\n", draft.By, approver)
	if configured := m.configured.Routine(draft.Routine); configured != nil {
		return replacesPrefix + fingerprint(configured) + " " + credit
	}
	return "# " + credit
}

// admits says why a draft cannot join the library, if it cannot. It replaces only the text that its author read.
func admits(library routine.Library, def *routine.Routine, replaces string) error {
	old := library.Routine(def.ID)
	switch {
	case replaces == "":
		return library.Admits(def.ID, def.Names())
	case old == nil || old.Source != replaces:
		return fmt.Errorf("the routine %s has changed since this was drafted; draft it anew", def.ID)
	}
	return library.Replace(def)
}

// addApproved adds the approved drafts to the config's routines, and returns why any is left out.
func (m *Manager) addApproved(library *routine.Library) yamlfile.Problems {
	approved := routine.Library{Home: library.Home}
	problems := approved.LoadRoutines(m.approvedDir())
	for _, def := range approved.Routines {
		var err error
		switch old := library.Routine(def.ID); {
		case !strings.HasPrefix(def.Source, replacesPrefix):
			err = library.Add(def)
		case old != nil && strings.HasPrefix(def.Source, replacesPrefix+fingerprint(old)):
			err = library.Replace(def)
		default:
			err = fmt.Errorf("the config's routine that it replaced was edited or deleted; drop it with: gateway routine remove %s", def.ID)
		}
		if err != nil {
			problems = append(problems, yamlfile.Problems{{File: m.approvedFile(def.ID), Message: err.Error()}}...)
		}
	}
	return problems
}

// rivals lists the other routines that start by themselves on a draft's devices, if the draft does too.
func (m *Manager) rivals(c devices.Caller, draft Draft) (ids []string) {
	library := m.Library()
	def, err := routine.Parse("draft", draft.Routine, []byte(draft.YAML), library.Home)
	if err != nil || len(def.Triggers) == 0 {
		return nil
	}
	for _, other := range library.Routines {
		shared := slices.ContainsFunc(other.Mentions, func(id string) bool { return slices.Contains(def.Mentions, id) })
		triggered := other.ID != def.ID && len(other.Triggers) > 0
		if shared && triggered && m.sees(c, other.Mentions) {
			ids = append(ids, other.ID)
		}
	}
	return ids
}
