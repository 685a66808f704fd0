package decisionlog

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

// backupTime is how a rotated file's name says when it was rotated.
const backupTime = "2006-01-02T15-04-05.000"

// Open returns where the lines go: standard output for "-", a pipe or device as it
// is, and otherwise a file that is rotated at maxMiB, keeping that many backups.
func Open(path string, maxMiB, backups int) (io.WriteCloser, error) {
	if path == "-" {
		return standardOutput{os.Stdout}, nil
	}
	file, err := openToAppend(path)
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	if err == nil && !info.Mode().IsRegular() {
		return file, nil
	}
	if err == nil && !startsAsALog(file) {
		err = fmt.Errorf("%s holds something other than a decision log, and is left alone", path)
	}
	return &rotatingFile{path: path, maxBytes: int64(maxMiB) << 20, backups: backups}, errors.Join(err, file.Close())
}

// openToAppend asks for reading too, so that opening a named pipe does not wait for its reader.
func openToAppend(path string) (*os.File, error) {
	return os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600) //nolint:gosec // The user names the file.
}

// startsAsALog is also true of an empty file, and of the zeros that a crash can leave.
func startsAsALog(file *os.File) bool {
	start := make([]byte, len(lineStart))
	n, _ := file.ReadAt(start, 0)
	return strings.HasPrefix(lineStart, string(bytes.TrimRight(start[:n], "\x00")))
}

type standardOutput struct{ io.Writer }

func (standardOutput) Close() error { return nil }

// rotatingFile appends whole lines to whatever file its path names at that moment. It opens and locks
// the file for each write, so the file may be deleted, moved or truncated, and shared with other writers.
type rotatingFile struct {
	path     string
	maxBytes int64
	backups  int
}

func (*rotatingFile) Close() error { return nil }

// Write takes whole lines. It never splits one between two files, and leaves no half line in one.
func (r *rotatingFile) Write(lines []byte) (written int, err error) {
	for written < len(lines) && err == nil {
		var n int
		n, err = r.writeOrRotate(lines[written:])
		written += n
	}
	return written, err
}

// writeOrRotate writes as many lines as fit. It writes none if it had to rotate, or lost the file to another writer.
func (r *rotatingFile) writeOrRotate(lines []byte) (written int, err error) {
	file, err := openToAppend(r.path)
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, file.Close()) }() // That ends the lock too.
	// A file system without locks still has atomic appends, which is enough for one writer.
	_ = syscall.Flock(int(file.Fd()), syscall.LOCK_EX)
	info, err := file.Stat()
	if err != nil {
		return 0, err
	}
	if named, err := os.Stat(r.path); err != nil || !os.SameFile(info, named) {
		return 0, nil // It was rotated while this writer waited for the lock.
	}

	room := min(int64(len(lines)), max(0, r.maxBytes-info.Size()))
	end := bytes.LastIndexByte(lines[:room], '\n') + 1
	switch {
	case info.Size() == 0 && end == 0:
		end = bytes.IndexByte(lines, '\n') + 1 // A line above the limit gets a file of its own.
	case end == 0 || endsMidLine(file, info.Size()):
		// In a file of its own, half a line that a crash left stays a torn last line, which readers expect.
		return 0, r.rotate()
	}
	if _, err := file.Write(lines[:end]); err != nil {
		// What a full disk let through is cut off, so that the next line starts clean.
		return 0, errors.Join(err, file.Truncate(info.Size()))
	}
	return end, nil
}

func endsMidLine(file *os.File, size int64) bool {
	var last [1]byte
	_, err := file.ReadAt(last[:], size-1)
	return err == nil && last[0] != '\n'
}

// rotate renames the file, and not a symbolic link to it, and removes the oldest backups.
func (r *rotatingFile) rotate() error {
	path, err := filepath.EvalSymlinks(r.path)
	if err != nil {
		return err
	}
	extension := filepath.Ext(path)
	prefix := strings.TrimSuffix(path, extension) + "-"
	backups, err := listBackups(prefix, extension)
	if err != nil {
		return err
	}
	// The new name sorts last even within one millisecond, or after the clock was set back.
	at := time.Now().UTC().Truncate(time.Millisecond)
	if len(backups) > 0 && !at.After(backups[len(backups)-1]) {
		at = backups[len(backups)-1].Add(time.Millisecond)
	}
	if err := os.Rename(path, prefix+at.Format(backupTime)+extension); err != nil {
		return err
	}
	for _, old := range backups[:max(0, min(len(backups), len(backups)+1-r.backups))] {
		err := os.Remove(prefix + old.Format(backupTime) + extension)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// listBackups returns the times in the names of a file's backups, oldest first.
func listBackups(prefix, extension string) ([]time.Time, error) {
	entries, err := os.ReadDir(filepath.Dir(prefix))
	var times []time.Time
	for _, entry := range entries {
		rest, hasPrefix := strings.CutPrefix(entry.Name(), filepath.Base(prefix))
		stamp, hasExtension := strings.CutSuffix(rest, extension)
		if at, err := time.Parse(backupTime, stamp); hasPrefix && hasExtension && err == nil {
			times = append(times, at)
		}
	}
	slices.SortFunc(times, time.Time.Compare)
	return times, err
}
