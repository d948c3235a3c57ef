package journal

// Opened is the cursor after which this life's items come.
func (j *Journal) Opened() int64 {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.openedAt
}
