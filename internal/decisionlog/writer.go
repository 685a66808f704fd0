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
	bufferBytes = 32 << 20
	// Calls gather for this long, so that a busy server makes few writes.
	gatherFor = 20 * time.Millisecond
	// writeBytes is how many bytes of short lines are joined for one write.
	writeBytes = 256 << 10
)

// Writer takes entries without ever waiting for the disk. Each one either reaches the sink
// or is reported as dropped, and leaves a gap in the numbers. It is safe for concurrent use.
type Writer struct {
	sink    io.WriteCloser
	dropped func(lines int, cause error)
	id      string

	mu       sync.Mutex
	sequence uint64
	// waiting has the lines that are not written yet, those that are being written too.
	waiting      [][]byte
	waitingBytes int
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
	w := &Writer{sink: sink, dropped: dropped, id: NewID(), wake: make(chan struct{}, 1), done: make(chan error, 1)}
	go w.drain()
	return w
}

// Record queues an entry, or drops it.
func (w *Writer) Record(entry *Entry) {
	line, err := entry.encode()

	w.mu.Lock()
	defer w.mu.Unlock()
	w.sequence++
	switch {
	case err != nil:
		w.dropped(1, err)
	case w.closed:
		w.dropped(1, errClosed)
	case len(w.waiting) > 0 && w.waitingBytes+len(line) > bufferBytes: // A longer line still gets its turn.
		w.dropped(1, errBufferFull)
	default:
		line = fmt.Appendf(line, `,"writer":"%s","seq":%d}`+"\n", w.id, w.sequence)
		w.waiting = append(w.waiting, line)
		w.waitingBytes += len(line)
		w.signal()
	}
}

func (w *Writer) signal() {
	select {
	case w.wake <- struct{}{}:
	default:
	}
}

func (w *Writer) drain() {
	for closed := false; !closed; {
		<-w.wake
		time.Sleep(gatherFor)
		w.mu.Lock()
		lines := w.waiting
		closed = w.closed
		w.mu.Unlock()
		for len(lines) > 0 {
			lines = lines[w.writeSome(lines):]
		}
	}
	w.done <- w.sink.Close()
}

// writeSome writes the first of the waiting lines, and returns how many it has dealt with.
func (w *Writer) writeSome(lines [][]byte) int {
	count := 1
	size := len(lines[0])
	for count < len(lines) && size+len(lines[count]) <= writeBytes {
		size += len(lines[count])
		count++
	}
	joined := lines[0]
	if count > 1 {
		joined = bytes.Join(lines[:count], nil)
	}
	written, err := w.sink.Write(joined)

	w.mu.Lock()
	defer w.mu.Unlock()
	if w.waiting == nil {
		return len(lines) // Close has given up on them, and counted them.
	}
	if err != nil {
		w.dropped(bytes.Count(joined[written:], []byte{'\n'}), err)
	}
	clear(w.waiting[:count])
	w.waiting = w.waiting[count:]
	w.waitingBytes -= size
	return count
}

// Close writes what is queued. When ctx ends it gives up on a disk that hangs, and reports the rest as dropped.
func (w *Writer) Close(ctx context.Context) error {
	w.mu.Lock()
	w.closed = true
	w.mu.Unlock()
	w.signal()
	select {
	case err := <-w.done:
		return err
	case <-ctx.Done():
	}
	err := fmt.Errorf("the decision log's last lines were not written: %w", ctx.Err())
	w.mu.Lock()
	defer w.mu.Unlock()
	w.dropped(len(w.waiting), err)
	w.waiting = nil
	return err
}
