package homekit

import (
	"context"
	"slices"
	"sync"
	"time"

	"readback/internal/transport/hapconn"
)

const (
	// An accessory takes eight sessions. One is for events, and one is kept for writes.
	maxForReads, maxForWrites = 3, 4
	// queueWait is how long a request waits for a session in use before it begins another.
	queueWait = 100 * time.Millisecond
	// askAgainAfter leaves a lost read time for a second try.
	askAgainAfter = 1500 * time.Millisecond
)

// pool has the sessions for requests to one accessory. A session carries one request at a time,
// so with only one, a dead device behind a bridge would hold up the stop of another.
type pool struct {
	ctx     context.Context
	connect func(context.Context) (*hapconn.Client, error)

	mu    sync.Mutex
	idle  *hapconn.Client
	busy  []*lease
	freed chan struct{}
}

// lease is the sole use of a session.
type lease struct {
	pool   *pool
	client *hapconn.Client
	reused bool
	// abandoned is true while a request runs on that nobody waits for. It is guarded by the pool's lock.
	abandoned bool
}

func alive(client *hapconn.Client) bool {
	select {
	case <-client.Done():
		return false
	default:
		return true
	}
}

func (p *pool) acquire(ctx context.Context, limit int) (*lease, error) {
	patience := time.NewTimer(queueWait)
	defer patience.Stop()
	for waited := false; ctx.Err() == nil; {
		l, freed := p.take(limit, waited)
		if l != nil {
			return l, l.open(ctx)
		}
		select {
		case <-freed:
		case <-patience.C:
			waited = true
		case <-ctx.Done():
		}
	}
	return nil, ctx.Err()
}

// take returns a lease, or else a channel that says when to try again.
func (p *pool) take(limit int, waited bool) (*lease, <-chan struct{}) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if i := slices.IndexFunc(p.busy, func(l *lease) bool { return l.abandoned }); i >= 0 && waited && len(p.busy) >= limit {
		p.busy[i].client.Close()
		p.busy = slices.Delete(p.busy, i, i+1)
	}
	l := &lease{pool: p}
	switch {
	case len(p.busy) >= limit:
	case p.idle != nil && alive(p.idle):
		l.client, l.reused, p.idle = p.idle, true, nil
		fallthrough
	case len(p.busy) == 0 || waited:
		p.busy = append(p.busy, l)
		return l, nil
	}
	if p.freed == nil {
		p.freed = make(chan struct{})
	}
	return nil, p.freed
}

func (l *lease) open(ctx context.Context) (err error) {
	if l.client == nil {
		if l.client, err = l.pool.connect(ctx); err != nil {
			l.release()
		}
	}
	return err
}

// wake needs the lock.
func (p *pool) wake() {
	if p.freed != nil {
		close(p.freed)
		p.freed = nil
	}
}

func (l *lease) release() {
	p := l.pool
	p.mu.Lock()
	defer p.mu.Unlock()
	i := slices.Index(p.busy, l)
	if i >= 0 {
		p.busy = slices.Delete(p.busy, i, i+1)
	}
	switch {
	case l.client == nil:
	case i >= 0 && p.ctx.Err() == nil && alive(l.client) && (p.idle == nil || !alive(p.idle)):
		p.idle = l.client
	default:
		l.client.Close()
	}
	p.wake()
}

// dropIdle is for when the accessory may have forgotten its sessions.
func (p *pool) dropIdle() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.idle != nil {
		p.idle.Close()
		p.idle = nil
	}
}

type result[T any] struct {
	answer T
	err    error
	// stale means that the error is only that of a session which had been idle.
	stale bool
}

// run makes one request and ends the lease. If ctx ends first, the request keeps its session until
// it is answered, so that its answer is never taken for another's.
func run[T any](ctx context.Context, l *lease, request func(context.Context, *hapconn.Client) (T, error)) (answer T, err error) {
	done := make(chan result[T], 1)
	go func() {
		ctx, cancel := context.WithTimeout(l.pool.ctx, exchangeTimeout)
		defer cancel()
		answer, err := request(ctx, l.client)
		l.release()
		done <- result[T]{answer: answer, err: err}
	}()
	select {
	case r := <-done:
		return r.answer, r.err
	case <-ctx.Done():
		l.pool.mu.Lock()
		defer l.pool.mu.Unlock()
		l.abandoned = true
		l.pool.wake()
		return answer, ctx.Err()
	}
}

// ask is run for a request that moves nothing. It is made a second time, on another session,
// if the first is slow or an old session turns out to be dead. The first answer counts.
func ask[T any](ctx context.Context, p *pool, request func(context.Context, *hapconn.Client) (T, error)) (T, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	results := make(chan result[T], 2)
	try := func() {
		var r result[T]
		var l *lease
		if l, r.err = p.acquire(ctx, maxForReads); r.err == nil {
			r.answer, r.err = run(ctx, l, request)
			r.stale = r.err != nil && l.reused && !alive(l.client)
		}
		results <- r
	}
	go try()
	select {
	case r := <-results:
		if !r.stale {
			return r.answer, r.err
		}
		go try()
	case <-time.After(askAgainAfter):
		go try()
		if r := <-results; r.err == nil {
			return r.answer, nil
		}
	}
	r := <-results
	return r.answer, r.err
}
