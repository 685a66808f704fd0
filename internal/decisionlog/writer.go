package decisionlog

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"
)

const (
	// bufferBytes is how much may wait for the disk. Calls beyond it are dropped.
	bufferBytes = 16 << 20
	// Calls gather for this long, so that a busy server makes few writes.
	gatherFor = 20 * time.Millisecond
	// writeBytes is small enough for the lines to stay in the processor's cache until they are written.
	writeBytes = 128 << 10
	// A larger call makes its own line. Many such at once would outrun the one goroutine that makes the others.
	ownLineAbove = 32 << 10
)

// Writer takes entries without ever waiting for the disk. It turns small ones into lines
// later and many in a row, which is cheaper. It is safe for concurrent use.
type Writer struct {
	sink    io.WriteCloser
	dropped func(lines int, cause error)

	mu           sync.Mutex
	pending      []record
	pendingBytes int
	closed       bool

	wake chan struct{}
	done chan error
}

var (
	errBufferFull = errors.New("the disk is not keeping up and the buffer is full")
	errClosed     = errors.New("the log is closed")
)

// NewWriter starts writing to sink. It calls dropped, which must not block, for
// every line that will not reach it.
func NewWriter(sink io.WriteCloser, dropped func(lines int, cause error)) *Writer {
	w := &Writer{sink: sink, dropped: dropped, wake: make(chan struct{}, 1), done: make(chan error, 1)}
	go w.drain()
	return w
}

// Record queues an entry, or drops it. It keeps the entry's wire bytes, which must not change.
func (w *Writer) Record(entry *Entry) {
	r, err := entry.record()
	if err == nil && r.size() > ownLineAbove {
		r = record{line: r.appendLine(nil)}
	}
	if err == nil {
		err = w.queue(r)
	}
	if err != nil {
		w.dropped(1, err)
	}
}

func (w *Writer) queue(r record) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	switch {
	case w.closed:
		return errClosed
	case len(w.pending) == 0: // Even a call larger than the buffer gets its turn.
		w.signal()
	case w.pendingBytes+r.size() > bufferBytes:
		return errBufferFull
	}
	w.pending, w.pendingBytes = append(w.pending, r), w.pendingBytes+r.size()
	return nil
}

func (w *Writer) signal() {
	select {
	case w.wake <- struct{}{}:
	default:
	}
}

func (w *Writer) drain() {
	var batch []record
	var lines []byte
	for closed := false; !closed; {
		<-w.wake
		time.Sleep(gatherFor)
		w.mu.Lock()
		batch, w.pending, w.pendingBytes, closed = w.pending, batch[:0], 0, w.closed
		w.mu.Unlock()
		for i := range batch {
			if lines = w.appendLine(lines, &batch[i]); len(lines) >= writeBytes || i == len(batch)-1 {
				w.write(lines)
				lines = lines[:0]
			}
		}
		clear(batch)
	}
	w.done <- w.sink.Close()
}

// appendLine runs outside the call, so it must itself keep a panic to that call's line.
func (w *Writer) appendLine(lines []byte, r *record) (with []byte) {
	defer func() {
		if cause := recover(); cause != nil {
			w.dropped(1, fmt.Errorf("encoding a line panicked: %v", cause))
			with = lines
		}
	}()
	return r.appendLine(lines)
}

func (w *Writer) write(lines []byte) {
	if n, err := w.sink.Write(lines); err != nil {
		w.dropped(bytes.Count(lines[n:], []byte{'\n'}), err)
	}
}

// Close writes what is queued. It gives up on a disk that hangs when ctx ends.
func (w *Writer) Close(ctx context.Context) error {
	w.mu.Lock()
	w.closed = true
	w.mu.Unlock()
	w.signal()
	select {
	case err := <-w.done:
		return err
	case <-ctx.Done():
		return fmt.Errorf("the decision log's last lines were not written: %w", ctx.Err())
	}
}
