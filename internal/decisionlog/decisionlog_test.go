package decisionlog_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
	"google.golang.org/protobuf/types/known/timestamppb"

	verdictv1 "github.com/operator-verdict/verdict/gen/verdict/v1"
	"github.com/operator-verdict/verdict/internal/contract"
	"github.com/operator-verdict/verdict/internal/decisionlog"
	"github.com/operator-verdict/verdict/internal/testutil/testcases"
	"github.com/operator-verdict/verdict/policy"
)

const line = `{"version":1,"method":"/verdict.v1.ShootService/DecideShoot",` +
	`"request":{"shoot":{"name":"fern"}},"response":{}}` + "\n"

const ownLine = `{"time":"2026-01-02T03:04:05Z","level":"INFO","msg":"serving","version":"v1"}` + "\n"

func entry(name string) *decisionlog.Entry {
	request := &verdictv1.DecideShootRequest{Shoot: &verdictv1.Shoot{Name: name}}
	method := contract.For(request)
	return &decisionlog.Entry{Method: method, Request: request, Response: method.NewResponse()}
}

// outcomes has "ok", or the error, for each line.
func outcomes(log io.Reader) (all []string) {
	for l := range decisionlog.Read(log) {
		if l.Err != nil {
			all = append(all, fmt.Sprintf("%d: %v", l.Number, l.Err))
		} else {
			all = append(all, "ok")
		}
	}
	return all
}

func zipped(text string) string {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	_, _ = w.Write([]byte(text))
	_ = w.Close()
	return b.String()
}

func TestALogIsReadAsPeopleHaveIt(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(line + line)
	require.NoError(t, err)
	const torn = "2: the last line is cut short"
	for name, c := range map[string]struct {
		log  string
		want []string
	}{
		"CRLF and blank lines": {strings.ReplaceAll(line+"\n"+line, "\n", "\r\n"), []string{"ok", "ok"}},
		"no final newline":     {line + strings.TrimSpace(line), []string{"ok", "ok"}},
		"a byte order mark":    {"\ufeff" + line, []string{"ok"}},
		"UTF-16":               {utf16, []string{"ok", "ok"}},
		"two gzip streams":     {zipped(line) + zipped(line+line), []string{"ok", "ok", "ok"}},
		"a torn last line":     {line + line[:40], []string{"ok", torn}},
		"zeros after a crash":  {line + line[:40] + "\x00\x00", []string{"ok", torn}},
		"gzip that was cut short": {
			zipped(line)[:len(zipped(line))-4],
			[]string{"ok", "2: the gzip data ends early, so any further lines are missing; the last line is cut short"},
		},
		"a cut line in the middle": {
			line[:40] + "\n" + line,
			[]string{"1: is not a line of a decision log: unexpected end of JSON input", "ok"},
		},
		"a pod's output": {
			"Defaulted container \"a\" out of: a, b\n" + ownLine + line + ownLine + line,
			[]string{"ok", "ok"},
		},
		"kubectl logs --prefix --timestamps": {
			"[pod/verdict-0/server] 2026-01-02T03:04:05.678Z " + ownLine +
				"[pod/verdict-0/server] 2026-01-02T03:04:05.679Z " + line,
			[]string{"ok"},
		},
		"a shipper's keys": {`{"level":"info","msg":"m","kubernetes":{"pod":"p"},` + line[1:], []string{"ok"}},
		"a shipper's time": {`{"time":1767323045.678,` + line[1:], []string{"ok"}},
		"a JSON array":     {"[\n" + line + "," + ownLine + "," + line + "]\n", []string{"ok", "ok"}},
		"a JSON array that was cut short": {
			"[" + line + "," + line[:40],
			[]string{"ok", "2: the JSON array does not end; the last line is cut short"},
		},
		"a later format": {
			`{"version":2,"time":7}`,
			[]string{"1: has format version 2, and this build reads version 1; use a newer build"},
		},
		"another program's log": {
			`{"msg":"serving"}`,
			[]string{"1: is not a line of a decision log: it has no version or no request"},
		},
	} {
		assert.Equal(t, c.want, outcomes(strings.NewReader(c.log)), name)
	}
}

func TestRotationKeepsEveryLineWholeAndSetsATornOneAside(t *testing.T) {
	path := filepath.Join(t.TempDir(), "decisions.jsonl")
	require.NoError(t, os.WriteFile(path, []byte(line[:40]), 0o600))
	sink, err := decisionlog.Open(path, 1, 10)
	require.NoError(t, err)
	w := decisionlog.NewWriter(sink, func(_ int, cause error) { t.Error(cause) })
	for range 2500 {
		w.Record(entry(strings.Repeat("x", 1000)))
	}
	require.NoError(t, w.Close(t.Context()))

	files, err := filepath.Glob(filepath.Join(filepath.Dir(path), "*"))
	require.NoError(t, err)
	assert.GreaterOrEqual(t, len(files), 4, "a file ends early where the next batch would not fit")
	counts := map[string]int{}
	for _, file := range files {
		text, err := os.ReadFile(file)
		require.NoError(t, err)
		assert.LessOrEqual(t, len(text), 1<<20)
		for _, outcome := range outcomes(bytes.NewReader(text)) {
			counts[outcome]++
		}
	}
	assert.Equal(t, map[string]int{"ok": 2500, "1: the last line is cut short": 1}, counts)
}

func TestABurstThatRotatesManyTimesOverwritesNoBackup(t *testing.T) {
	folder := t.TempDir()
	sink, err := decisionlog.Open(filepath.Join(folder, "decisions.jsonl"), 1, 100)
	require.NoError(t, err)
	_, err = sink.Write(bytes.Repeat([]byte(strings.Repeat("x", 600<<10)+"\n"), 25))
	require.NoError(t, err)
	require.NoError(t, sink.Close())
	files, err := os.ReadDir(folder)
	require.NoError(t, err)
	assert.Len(t, files, 25, "no two of these lines fit into one file")
}

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, syscall.ENOSPC }
func (fullDisk) Close() error              { return nil }

func TestEveryLineThatAFullDiskRefusesIsCounted(t *testing.T) {
	var dropped atomic.Int64
	w := decisionlog.NewWriter(fullDisk{}, func(lines int, cause error) {
		assert.Equal(t, syscall.ENOSPC, cause)
		dropped.Add(int64(lines))
	})
	for range 100 {
		w.Record(entry("fern"))
	}
	require.NoError(t, w.Close(t.Context()))
	assert.EqualValues(t, 100, dropped.Load())
}

func TestLargeAndSmallCallsKeepTheirOrder(t *testing.T) {
	path := filepath.Join(t.TempDir(), "decisions.jsonl")
	sink, err := decisionlog.Open(path, 1, 1)
	require.NoError(t, err)
	w := decisionlog.NewWriter(sink, func(_ int, cause error) { t.Error(cause) })
	sizes := []int{1, 200 << 10, 2, 40 << 10, 3}
	for _, size := range sizes {
		w.Record(entry(strings.Repeat("x", size)))
	}
	require.NoError(t, w.Close(t.Context()))

	text, err := os.ReadFile(path)
	require.NoError(t, err)
	var logged []int
	for l := range decisionlog.Read(bytes.NewReader(text)) {
		require.NoError(t, l.Err)
		logged = append(logged, len(l.Entry.Request.(*verdictv1.DecideShootRequest).GetShoot().GetName()))
	}
	assert.Equal(t, sizes, logged)
}

func TestALineThatCannotBeEncodedCostsOnlyItself(t *testing.T) {
	path := filepath.Join(t.TempDir(), "decisions.jsonl")
	sink, err := decisionlog.Open(path, 1, 1)
	require.NoError(t, err)
	var causes []string
	w := decisionlog.NewWriter(sink, func(_ int, cause error) { causes = append(causes, cause.Error()) })
	broken := entry("moss")
	broken.Request.(*verdictv1.DecideShootRequest).Shoot.Name = "\xff"
	for _, e := range []*decisionlog.Entry{entry("fern"), broken, entry("ivy")} {
		w.Record(e)
	}
	require.NoError(t, w.Close(t.Context()))

	text, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, []string{"ok", "ok"}, outcomes(bytes.NewReader(text)))
	require.Len(t, causes, 1)
	assert.Contains(t, causes[0], "invalid UTF-8")
}

func FuzzLog(f *testing.F) {
	for seed := range strings.Lines(testcases.Read(f, "cmd/verdict/internal/cli/testdata/v1/decisions.jsonl")) {
		f.Add([]byte(seed))
	}
	for _, seed := range []string{
		zipped(line), line[:40], "\xff\xfe{", "null\n[]\n", "[" + line + "]", "[p/c] " + line,
		`{"version":1,"request":null,"error":{"code":99}}`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, log []byte) {
		previous := 0
		for l := range decisionlog.Read(bytes.NewReader(log)) {
			require.Greater(t, l.Number, previous)
			previous = l.Number
			require.NotEqual(t, l.Entry == nil, l.Err == nil, "a line is an entry or an error")
			if l.Entry != nil {
				require.NotEqual(t, l.Entry.Response == nil, l.Entry.Err == nil, "an entry has a response or an error")
			}
		}
	})
}

func TestARequestThatJSONCannotHoldIsLoggedAsItsRefusal(t *testing.T) {
	var log bytes.Buffer
	recorder := &decisionlog.Recorder{ClientConnInterface: policy.NewEngine(policy.Default()), Out: &log}
	farOff := &verdictv1.Rotation{LastInitiationTime: &timestamppb.Timestamp{Seconds: 1 << 60}}
	request := &verdictv1.DecideShootRequest{Shoot: &verdictv1.Shoot{Name: "fern", CaRotation: farOff}}

	_, err := verdictv1.NewShootServiceClient(recorder).DecideShoot(t.Context(), request)

	require.ErrorContains(t, err, "is not a valid time")
	require.NoError(t, recorder.Err)
	assert.Contains(t, log.String(), `"request":null`)
	assert.Contains(t, log.String(), `"error":{"code":"INVALID_ARGUMENT",`)
	assert.Equal(t, []string{"ok"}, outcomes(&log))
}
