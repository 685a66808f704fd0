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
)

// Writer takes entries without ever waiting for the disk. It is safe for concurrent use.
type Writer struct {
	sink    io.WriteCloser
	dropped func(lines int, cause error)

	mu sync.Mutex
	// pending holds whole lines.
	pending []byte
	closed  bool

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

// Record queues an entry, or drops it.
func (w *Writer) Record(entry *Entry) {
	line, err := entry.encode()
	if err == nil {
		err = w.queue(line)
	}
	if err != nil {
		w.dropped(1, err)
	}
}

func (w *Writer) queue(line []byte) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	switch {
	case w.closed:
		return errClosed
	case len(w.pending) == 0: // Even a line larger than the buffer gets its turn.
		w.signal()
	case len(w.pending)+len(line) > bufferBytes:
		return errBufferFull
	}
	w.pending = append(w.pending, line...)
	return nil
}

func (w *Writer) signal() {
	select {
	case w.wake <- struct{}{}:
	default:
	}
}

func (w *Writer) drain() {
	var lines []byte
	for closed := false; !closed; {
		<-w.wake
		time.Sleep(gatherFor)
		w.mu.Lock()
		lines, w.pending = w.pending, lines[:0] // The two buffers take turns.
		closed = w.closed
		w.mu.Unlock()

		if len(lines) == 0 {
			continue
		}
		written, err := w.sink.Write(lines)
		if err != nil {
			w.dropped(bytes.Count(lines[written:], []byte{'\n'}), err)
		}
	}
	w.done <- w.sink.Close()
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
