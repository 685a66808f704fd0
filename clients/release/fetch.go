package release

import (
	"context"
	"time"

	"github.com/operator-verdict/verdict/clients/internal/loop"
)

// slowAfter is the age from which a fetch no longer keeps a controller's workers waiting.
const slowAfter = time.Second

// patience says what a caller does about a slow fetch.
type patience int

const (
	waitForGraph patience = iota
	// leaveSlowGraph is for a controller's worker, which has other classes to serve and can come back.
	leaveSlowGraph
)

// fetch is one reading of the graph, which runs in the background and which callers share.
type fetch struct {
	started time.Time
	// done is closed once the fields below are set.
	done     chan struct{}
	payloads map[string]string
	err      error
	until    time.Time
}

func newFetch() *fetch { return &fetch{started: time.Now(), done: make(chan struct{})} }

func (f *fetch) finish(payloads map[string]string, err error, until time.Time) {
	f.payloads = payloads
	f.err = err
	f.until = until
	close(f.done)
}

func (f *fetch) isDone() bool {
	select {
	case <-f.done:
		return true
	default:
		return false
	}
}

func (f *fetch) isSlow() bool { return time.Since(f.started) >= slowAfter }

func (f *fetch) hasExpired(now time.Time) bool { return f.isDone() && !now.Before(f.until) }

// await returns the result, or loop.ErrNotYet if the caller leaves a slow fetch.
func (f *fetch) await(ctx context.Context, wait patience) (map[string]string, error) {
	var slow <-chan time.Time
	if wait == leaveSlowGraph {
		slow = time.After(slowAfter - time.Since(f.started))
	}
	select {
	case <-f.done:
	case <-slow:
	case <-ctx.Done():
	}
	switch {
	case f.isDone():
		return f.payloads, f.err
	case ctx.Err() != nil:
		return nil, ctx.Err()
	default:
		return nil, loop.ErrNotYet
	}
}
