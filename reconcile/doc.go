// Package reconcile is the write path: the only caller of a driver's Write. It checks a
// request, journals the intent, sends it, reads the device back and says what it found.
// Between writes it watches the house and keeps the safety rules true.
//
// Start reading at carryOut, in path.go.
//
// One lock guards all state, which makes checking a limit and reserving against it one step,
// across devices too. A method's receiver says what it may do:
//
//	*Engine  runs outside the lock, and may wait. It reaches the state only through view and update.
//	*state   runs inside view or update, and only reads.
//	*tx      runs inside update, and changes the state. All that one update changes is one journal entry.
//
// Nothing inside view or update waits, so no disk, log, device or caller can hold up a stop.
// What must wait is handed to spawn, and runs on a goroutine of its own.
package reconcile
