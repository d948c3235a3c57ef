// Package parallel does one thing for many devices at once, so that a dead one delays only itself.
package parallel

import "sync"

// Map calls do for each item on a goroutine of its own, and returns the results in order.
func Map[T, R any](items []T, do func(T) R) []R {
	results := make([]R, len(items))
	var all sync.WaitGroup
	for i, item := range items {
		all.Go(func() { results[i] = do(item) })
	}
	all.Wait()
	return results
}
