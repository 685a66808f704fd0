package decisionlog

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"gopkg.in/natefinch/lumberjack.v2"
)

// Open returns where the lines go: standard output for "-", a pipe or device as it
// is, and otherwise a file that is rotated at maxMiB, keeping that many backups.
func Open(path string, maxMiB, backups int) (io.WriteCloser, error) {
	if path == "-" {
		return standardOutput{os.Stdout}, nil
	}
	// With O_RDWR, opening a named pipe does not wait for its reader.
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600) //nolint:gosec // The user names the file.
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	if err == nil && !info.Mode().IsRegular() {
		return file, nil
	}
	torn := err == nil && endsMidLine(file, info.Size())
	if err == nil && !startsAsALog(file) {
		err = fmt.Errorf("%s holds something other than a decision log, and is left alone", path)
	}
	if err := errors.Join(err, file.Close()); err != nil {
		return nil, err
	}
	r := &rotating{Logger: &lumberjack.Logger{Filename: path, MaxSize: maxMiB, MaxBackups: backups}}
	if torn {
		// A crash left half a line. In a file of its own it stays a torn last line, which readers expect.
		return r, r.Rotate()
	}
	return r, nil
}

// startsAsALog is also true of an empty file, and of the zeros that a crash can leave.
func startsAsALog(file *os.File) bool {
	start := make([]byte, len(lineStart))
	n, _ := file.ReadAt(start, 0)
	return strings.HasPrefix(lineStart, string(bytes.TrimRight(start[:n], "\x00")))
}

func endsMidLine(file *os.File, size int64) bool {
	var last [1]byte
	_, err := file.ReadAt(last[:], size-1)
	return err == nil && last[0] != '\n'
}

type standardOutput struct{ io.Writer }

func (standardOutput) Close() error { return nil }

// rotating never splits a line between two files, and leaves no half line in one.
type rotating struct {
	*lumberjack.Logger
	sincePause int64
}

func (r *rotating) Write(lines []byte) (int, error) {
	const chunkBytes = 256 << 10 // Below the smallest size to rotate at.
	written := 0
	for written < len(lines) {
		rest := lines[written:]
		end := bytes.LastIndexByte(rest[:min(len(rest), chunkBytes)], '\n') + 1
		if end == 0 {
			end = bytes.IndexByte(rest, '\n') + 1
		}
		r.pauseBefore(end)
		if n, err := r.Logger.Write(rest[:end]); err != nil {
			return written, errors.Join(err, r.takeBack(n))
		}
		written += end
	}
	return written, nil
}

// pauseBefore puts a millisecond between any two rotations. Backups are named to the
// millisecond, and a second one within it would replace the first.
func (r *rotating) pauseBefore(n int) {
	r.sincePause += int64(n)
	if r.sincePause > int64(r.MaxSize)<<20 {
		time.Sleep(time.Millisecond)
		r.sincePause = int64(n)
	}
}

// takeBack cuts off what a full disk let through, so that the next line starts clean.
func (r *rotating) takeBack(n int) error {
	if n == 0 {
		return nil
	}
	info, err := os.Stat(r.Filename)
	if err != nil {
		return err
	}
	return errors.Join(r.Close(), os.Truncate(r.Filename, info.Size()-int64(n)))
}
