package agent

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"sync"

	"readback/devices"
)

const undoPrefix = "task/undone/"

// undoBook remembers, for each caller, what undo has dealt with, so that it goes further back and never redoes.
type undoBook struct {
	store Store

	mu    sync.Mutex
	pages map[string]undoPage
}

// undoPage is stored. Its maps and lists are replaced, never changed.
type undoPage struct {
	// Spent has, by task or lone write, the id of its latest write that was undone or was itself an undo.
	Spent map[string]string `json:"spent,omitempty"`
	// Floor is the newest key that no longer fits in Spent. Undo goes back no further.
	Floor string `json:"floor,omitempty"`
	Deeds []deed `json:"deeds,omitempty"`
}

// deed is a sentence that left neither a write nor an appointment. Only a hold can be taken back.
type deed struct {
	Task string `json:"task"`
	Hold string `json:"hold,omitempty"`
}

// keptUndos bounds both parts of a page.
const keptUndos = 100

func (p undoPage) spent(r devices.Receipt) bool {
	key := cmp.Or(r.Task, r.ID)
	return key <= p.Floor || r.ID <= p.Spent[key]
}

func (b *undoBook) read(c devices.Caller) (undoPage, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	err := b.open()
	return b.pages[undoPrefix+c.Name], err
}

// open needs the lock.
func (b *undoBook) open() error {
	if b.pages != nil {
		return nil
	}
	pages, err := load[undoPage](b.store, undoPrefix)
	if err == nil {
		b.pages = pages
	}
	return err
}

func (b *undoBook) edit(c devices.Caller, change func(*undoPage)) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.open() != nil {
		return // undo is refused for as long as the book cannot be read
	}
	key := undoPrefix + c.Name
	page := b.pages[key]
	change(&page)
	b.pages[key] = page
	b.store.Put(map[string]json.RawMessage{key: encode(page)})
}

func (b *undoBook) spend(c devices.Caller, undone, undoing []devices.Receipt) {
	b.edit(c, func(p *undoPage) {
		spent := map[string]string{}
		maps.Copy(spent, p.Spent)
		for _, r := range slices.Concat(undone, undoing) {
			key := cmp.Or(r.Task, r.ID)
			spent[key] = max(spent[key], r.ID)
		}
		for _, key := range slices.Sorted(maps.Keys(spent))[:max(len(spent)-keptUndos, 0)] {
			p.Floor = max(p.Floor, key)
			delete(spent, key)
		}
		p.Spent = spent
	})
}

func (b *undoBook) addDeed(c devices.Caller, d deed) {
	b.edit(c, func(p *undoPage) { p.Deeds = append(slices.Clone(p.Deeds[max(len(p.Deeds)-keptUndos+1, 0):]), d) })
}

func (b *undoBook) dropDeed(c devices.Caller, task string) {
	b.edit(c, func(p *undoPage) {
		p.Deeds = slices.DeleteFunc(slices.Clone(p.Deeds), func(d deed) bool { return d.Task == task })
	})
}
