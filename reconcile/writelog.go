package reconcile

const (
	// recentWrites are kept in memory, so that they can be looked up while storage is broken.
	recentWrites = 1024
	// maxUnfinished is where the engine refuses everything but stops.
	maxUnfinished = 20_000
)

// writeLog finds the writes that are unfinished or recent.
type writeLog struct {
	ids    map[string]*write
	keys   map[callerKey]*write
	recent []*write
}

type callerKey struct{ caller, key string }

func newWriteLog() writeLog {
	return writeLog{ids: map[string]*write{}, keys: map[callerKey]*write{}}
}

func (l *writeLog) add(w *write) {
	l.ids[w.Receipt.ID] = w
	if w.Key != "" {
		l.keys[callerKey{w.Caller.Name, w.Key}] = w
	}
}

// finish keeps a write that has its outcome, until enough newer ones have theirs.
func (l *writeLog) finish(w *write) {
	l.recent = append(l.recent, w)
	if len(l.recent) > recentWrites {
		l.forget(l.recent[0])
		l.recent[0], l.recent = nil, l.recent[1:]
	}
}

func (l *writeLog) forget(w *write) {
	delete(l.ids, w.Receipt.ID)
	l.unlistKey(w)
}

// freeKey lets a later request use the write's key.
func (l *writeLog) freeKey(w *write) {
	l.unlistKey(w)
	w.Key = ""
}

func (l *writeLog) unlistKey(w *write) {
	if key := (callerKey{w.Caller.Name, w.Key}); l.keys[key] == w {
		delete(l.keys, key)
	}
}

func (l *writeLog) byID(id string) *write { return l.ids[id] }

func (l *writeLog) byKey(caller, key string) *write { return l.keys[callerKey{caller, key}] }

func (l *writeLog) unfinished() int { return len(l.ids) - len(l.recent) }
