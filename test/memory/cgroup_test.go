package memory_test

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// newCgroup makes a control group with a memory limit, below the one that VERDICT_TEST_CGROUP
// names or else below the test's own. It works with both versions of cgroups.
func newCgroup(t *testing.T, limit int) (folder string) {
	parent := os.Getenv("VERDICT_TEST_CGROUP")
	if parent == "" {
		parent = ownCgroup(t)
	}
	folder, err := os.MkdirTemp(parent, "verdict-") //nolint:usetesting // The folder is the control group.
	require.NoError(t, err, "run as root, or set VERDICT_TEST_CGROUP to a control group that you may write to")
	t.Cleanup(func() { require.NoError(t, os.Remove(folder)) })
	name := "memory.max"
	if _, err := os.Stat(filepath.Join(folder, name)); err != nil {
		name = "memory.limit_in_bytes"
	}
	require.NoError(t, os.WriteFile(filepath.Join(folder, name), []byte(strconv.Itoa(limit)), 0o600))
	return folder
}

func ownCgroup(t *testing.T) string {
	groups, err := os.ReadFile("/proc/self/cgroup")
	require.NoError(t, err)
	for line := range strings.Lines(string(groups)) {
		if _, path, ok := strings.Cut(strings.TrimSpace(line), ":memory:"); ok {
			return filepath.Join("/sys/fs/cgroup/memory", path)
		}
	}
	return filepath.Join("/sys/fs/cgroup", strings.TrimPrefix(strings.TrimSpace(string(groups)), "0::"))
}

// peakMiB is the most memory that a process has had resident.
func peakMiB(t *testing.T, pid int) int {
	status, err := os.ReadFile(filepath.Join("/proc", strconv.Itoa(pid), "status"))
	require.NoError(t, err)
	_, rest, found := strings.Cut(string(status), "VmHWM:")
	require.True(t, found, "the process has ended")
	kib, err := strconv.Atoi(strings.Fields(rest)[0])
	require.NoError(t, err)
	return kib >> 10
}
