package harness

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

// ReleasedCommit is the first release. Programs that were built from it have to keep working.
const ReleasedCommit = "d309a48"

// Release is the tree of ReleasedCommit, with its binary built.
type Release struct{ dir string }

// BuildRelease builds ReleasedCommit from the repository's history, in a folder that lasts until the test ends.
// Each call links the binary again, so subtests should share one.
func BuildRelease(t testing.TB) Release {
	t.Helper()
	release := Release{dir: t.TempDir()}
	archive := release.Path("source.tar")
	output, err := exec.Command("git", "-C", Path(), "archive", "--output", archive, ReleasedCommit).CombinedOutput()
	require.NoError(t, err,
		"this test needs a git clone with commit %s; in a shallow one, run `git fetch --unshallow`: %s",
		ReleasedCommit, output)
	output, err = exec.Command("tar", "-xf", archive, "-C", release.dir).CombinedOutput()
	require.NoError(t, err, "%s", output)

	// Its Makefile passes the flags of today's `make dist`, so the two builds share most of Go's cache.
	build := exec.Command("make", "-C", release.dir, "build", "VERSION="+ReleasedCommit)
	build.Env = append(os.Environ(), "GOWORK=off")
	output, err = build.CombinedOutput()
	require.NoError(t, err, "building %s: %s", ReleasedCommit, output)
	return release
}

// Path returns a path in the release's tree, such as Path("examples", "node.yaml").
func (r Release) Path(parts ...string) string {
	return filepath.Join(append([]string{r.dir}, parts...)...)
}

// Verdict is the release's binary.
func (r Release) Verdict() string { return r.Path("bin", "verdict") }
