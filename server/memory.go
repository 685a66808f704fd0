package server

import (
	"context"
	"sync"

	"golang.org/x/sync/semaphore"
	"google.golang.org/grpc/status"
)

// What a call is reckoned to take, from measurements of the largest and densest requests.
const (
	// bytesPerItem is for a decoded message or list item, with what a rule builds from it.
	bytesPerItem = 256
	// answerCopies counts an answer's structs, which are larger than its bytes, and its bytes.
	answerCopies = 3
	// logCopies counts a line of the log, which is larger than the call's bytes, while its buffer grows.
	logCopies = 4
)

// memory bounds the bytes that calls hold. A call takes from the pools in their order, and
// never from an earlier one again, so calls that wait cannot block each other for good.
type memory struct {
	received, decoded, answered *pool
}

func newMemory() memory {
	return memory{received: newPool(32 << 20), decoded: newPool(64 << 20), answered: newPool(64 << 20)}
}

// pool is a number of bytes, which calls wait for in the order in which they ask.
type pool struct {
	size  int
	bytes *semaphore.Weighted
}

// smallBytes is what a call may take without asking. The limit on calls in flight bounds
// the sum, and an ordinary call never waits behind a large one.
const smallBytes = 32 << 10

func newPool(size int) *pool { return &pool{size: size, bytes: semaphore.NewWeighted(int64(size))} }

// take waits for some bytes until ctx ends. A call that needs more than the pool has
// gets all of it, and so runs alone. Release may be called more than once.
func (p *pool) take(ctx context.Context, bytes int) (release func(), err error) {
	if bytes <= smallBytes {
		return func() {}, nil
	}
	share := int64(min(bytes, p.size))
	if err := p.bytes.Acquire(ctx, share); err != nil {
		return nil, status.FromContextError(err).Err()
	}
	return sync.OnceFunc(func() { p.bytes.Release(share) }), nil
}
