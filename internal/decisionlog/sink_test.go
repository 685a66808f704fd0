package decisionlog_test

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/operator-verdict/verdict/internal/decisionlog"
)

// readFolder returns the number of calls in a folder's logs, and the gaps between them.
func readFolder(t *testing.T, folder string) (calls int, gaps []decisionlog.Gap) {
	files, err := filepath.Glob(filepath.Join(folder, "*"))
	require.NoError(t, err)
	var numbers decisionlog.Gaps
	for _, file := range files {
		text, err := os.ReadFile(file)
		require.NoError(t, err)
		for l := range decisionlog.Read(bytes.NewReader(text)) {
			require.NoError(t, l.Err)
			numbers.Add(l.Entry)
			calls++
		}
	}
	return calls, numbers.All()
}

// record logs calls of a kilobyte each, and rotates at a mebibyte.
func record(t *testing.T, path string, calls int) {
	sink, err := decisionlog.Open(path, 1, 100)
	if err != nil { // It also runs outside the test's goroutine.
		t.Error(err)
		return
	}
	w := decisionlog.NewWriter(sink, func(_ int, cause error) { t.Error(cause) })
	for range calls {
		w.Record(entry(strings.Repeat("x", 1000)))
	}
	assert.NoError(t, w.Close(t.Context()))
}

func TestLinesGoToThePathAfterTheFileWasTakenAway(t *testing.T) {
	for name, takeAway := range map[string]func(path string) error{
		"deleted":   os.Remove,
		"moved":     func(path string) error { return os.Rename(path, path+".1") },
		"truncated": func(path string) error { return os.Truncate(path, 0) },
	} {
		path := filepath.Join(t.TempDir(), "decisions.jsonl")
		sink, err := decisionlog.Open(path, 1, 1)
		require.NoError(t, err)
		_, err = sink.Write([]byte(line + line))
		require.NoError(t, err)
		require.NoError(t, takeAway(path))

		_, err = sink.Write([]byte(line))
		require.NoError(t, err, name)
		text, err := os.ReadFile(path)
		require.NoError(t, err, name)
		assert.JSONEq(t, line, string(text), name)
	}
}

func TestLinesAreCountedWhileTheFolderIsGone(t *testing.T) {
	folder := t.TempDir()
	sink, err := decisionlog.Open(filepath.Join(folder, "decisions.jsonl"), 1, 1)
	require.NoError(t, err)
	require.NoError(t, os.RemoveAll(folder))
	dropped := 0
	w := decisionlog.NewWriter(sink, func(lines int, _ error) { dropped += lines })
	for range 5 {
		w.Record(entry("fern"))
	}
	require.NoError(t, w.Close(t.Context()))
	assert.Equal(t, 5, dropped)
}

func TestTwoWritersOfOneFileLoseNoLine(t *testing.T) {
	folder := t.TempDir()
	var writers sync.WaitGroup
	for range 2 {
		writers.Go(func() { record(t, filepath.Join(folder, "decisions.jsonl"), 2500) })
	}
	writers.Wait()
	calls, gaps := readFolder(t, folder)
	assert.Equal(t, 5000, calls)
	assert.Empty(t, gaps)
}

func TestRotationLeavesASymbolicLinkInPlace(t *testing.T) {
	folder := t.TempDir()
	link := filepath.Join(t.TempDir(), "decisions.jsonl")
	require.NoError(t, os.Symlink(filepath.Join(folder, "real.jsonl"), link))
	record(t, link, 2500)

	_, err := os.Readlink(link)
	require.NoError(t, err)
	calls, _ := readFolder(t, folder)
	assert.Equal(t, 2500, calls)
}

func TestOnlyTheNewestBackupsAreKept(t *testing.T) {
	folder := t.TempDir()
	sink, err := decisionlog.Open(filepath.Join(folder, "decisions.jsonl"), 1, 2)
	require.NoError(t, err)
	for _, letter := range []string{"a", "b", "c", "d", "e"} {
		_, err := sink.Write([]byte(strings.Repeat(letter, 600<<10) + "\n"))
		require.NoError(t, err)
	}
	files, err := filepath.Glob(filepath.Join(folder, "*"))
	require.NoError(t, err)
	kept := ""
	for _, file := range files {
		text, err := os.ReadFile(file)
		require.NoError(t, err)
		kept += string(text[:1])
	}
	assert.Equal(t, "cde", kept)
}

func TestADroppedLineLeavesAGap(t *testing.T) {
	folder := t.TempDir()
	sink, err := decisionlog.Open(filepath.Join(folder, "decisions.jsonl"), 1, 1)
	require.NoError(t, err)
	w := decisionlog.NewWriter(sink, func(int, error) {})
	for _, name := range []string{"fern", "\xff", "\xff", "ivy"} {
		w.Record(entry(name))
	}
	require.NoError(t, w.Close(t.Context()))

	_, gaps := readFolder(t, folder)
	require.Len(t, gaps, 1)
	assert.Equal(t, []uint64{2, 3}, []uint64{gaps[0].First, gaps[0].Last})
}

func TestASecondWriterIsNotOverwrittenAfterARotation(t *testing.T) {
	path := filepath.Join(t.TempDir(), "decisions.jsonl")
	first, err := decisionlog.Open(path, 1, 10)
	require.NoError(t, err)
	second, err := decisionlog.Open(path, 1, 10)
	require.NoError(t, err)
	calls := 1<<20/len(line) + 1
	_, err = first.Write([]byte(strings.Repeat(line, calls)))
	require.NoError(t, err)

	for _, sink := range []io.Writer{second, first, second, first} {
		_, err = sink.Write([]byte(line))
		require.NoError(t, err)
	}
	logged, _ := readFolder(t, filepath.Dir(path))
	assert.Equal(t, calls+4, logged)
}
