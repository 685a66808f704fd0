package terminal

import (
	"bytes"
	"io"
	"sync/atomic"
	"time"
)

const (
	queuedLines = 1024
	// closePatience is how long a process waits at its end for a reader that may never come.
	closePatience = time.Second
)

// Queue is a writer of log lines that never waits for their reader. It drops those that it has no room for.
type Queue struct {
	lines   chan []byte
	dropped atomic.Int64
	closing chan struct{}
	done    chan struct{}
}

// NewQueue starts writing to out. Once out has caught up after a drop, it calls caughtUp with the number of lines lost.
func NewQueue(out io.Writer, caughtUp func(dropped int)) *Queue {
	q := &Queue{lines: make(chan []byte, queuedLines), closing: make(chan struct{}), done: make(chan struct{})}
	go q.drain(out, caughtUp)
	return q
}

// Write takes one line.
func (q *Queue) Write(line []byte) (int, error) {
	select {
	case q.lines <- bytes.Clone(line):
	default:
		q.dropped.Add(1)
	}
	return len(line), nil
}

func (q *Queue) drain(out io.Writer, caughtUp func(dropped int)) {
	defer close(q.done)
	for {
		select {
		case line := <-q.lines:
			_, _ = out.Write(line) // There is nowhere to report that a log cannot be written.
			if len(q.lines) == 0 && q.dropped.Load() > 0 {
				caughtUp(int(q.dropped.Swap(0)))
			}
		case <-q.closing:
			if len(q.lines) == 0 {
				return
			}
		}
	}
}

// Close writes the lines that wait, if they are read soon.
func (q *Queue) Close() {
	close(q.closing)
	select {
	case <-q.done:
	case <-time.After(closePatience):
	}
}
