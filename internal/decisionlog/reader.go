package decisionlog

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxLineBytes is above the JSON of the largest request with its response.
const maxLineBytes = 256 << 20

// ErrTorn marks a last line that was cut short, as by a crash or by copying a log in use.
var ErrTorn = errors.New("the last line is cut short")

// Line is one line of a log. It has an Entry or an Err.
type Line struct {
	Number int
	Entry  *Entry
	Err    error
}

// Read yields the lines of a log, plain or gzipped, holding one at a time. It goes
// on after a line that is not an entry.
func Read(r io.Reader) iter.Seq[Line] {
	return func(yield func(Line) bool) {
		text, err := decoded(r)
		if err != nil {
			yield(Line{Number: 1, Err: err})
			return
		}
		var line []byte
		for number := 1; err == nil; number++ {
			line, err = readLine(text, line[:0])
			if l, ok := interpret(line, err, text); ok {
				l.Number = number
				if !yield(l) {
					return
				}
			}
		}
	}
}

func interpret(line []byte, readErr error, rest *bufio.Reader) (Line, bool) {
	line = bytes.TrimSpace(line)
	switch {
	case errors.Is(readErr, io.ErrUnexpectedEOF):
		return Line{Err: fmt.Errorf("the gzip data ends early, so any further lines are missing; %w", ErrTorn)}, true
	case readErr != nil && !errors.Is(readErr, io.EOF):
		return Line{Err: readErr}, true
	case len(line) == 0:
		return Line{}, false
	}
	entry, err := decode(line)
	if err != nil && isCutShort(line) {
		if _, after := rest.Peek(1); readErr != nil || after != nil {
			err = ErrTorn
		}
	}
	return Line{Entry: entry, Err: err}, true
}

// isCutShort says whether a line is the start of a JSON object. A crash can leave zeros after it.
func isCutShort(line []byte) bool {
	line = bytes.TrimRight(line, "\x00")
	err := json.NewDecoder(bytes.NewReader(line)).Decode(&struct{}{})
	return len(line) == 0 || line[0] == '{' && errors.Is(err, io.ErrUnexpectedEOF)
}

// decoded undoes gzip, and then a byte order mark or UTF-16.
func decoded(r io.Reader) (*bufio.Reader, error) {
	const readAhead = 256 << 10
	buffered := bufio.NewReaderSize(r, readAhead)
	if magic, _ := buffered.Peek(2); bytes.Equal(magic, []byte{0x1f, 0x8b}) {
		unzipped, err := gzip.NewReader(buffered)
		if err != nil {
			return nil, fmt.Errorf("reading gzip: %w", err)
		}
		buffered = bufio.NewReaderSize(unzipped, readAhead)
	}
	if first, _ := buffered.Peek(1); len(first) == 1 && first[0] >= 0xef {
		buffered = bufio.NewReaderSize(transform.NewReader(buffered, unicode.BOMOverride(transform.Nop)), readAhead)
	}
	return buffered, nil
}

func readLine(r *bufio.Reader, line []byte) ([]byte, error) {
	for {
		part, err := r.ReadSlice('\n')
		line = append(line, part...)
		if len(line) > maxLineBytes {
			return nil, fmt.Errorf("the line is longer than the limit of %d MiB", maxLineBytes>>20)
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return line, err
		}
	}
}
