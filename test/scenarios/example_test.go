package scenarios

import (
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/operator-verdict/verdict/test/internal/harness"
)

var buildExample = sync.OnceValues(func() ([]byte, error) {
	build := exec.Command("go", "build", "-o", filepath.Join(scratch, "operator"), "./examples/operator")
	build.Dir = harness.Path()
	// The race detector turns cgo on. Without it, this build shares the cache of `make build`.
	build.Env = append(build.Environ(), "CGO_ENABLED=0")
	return build.CombinedOutput()
})

func TestExampleOperatorLabelsANode(t *testing.T) {
	output, err := buildExample()
	require.NoError(t, err, "%s", output)
	s := newScenario(t)
	i := nodeIncident(s)
	p := harness.Start(t, exec.Command(filepath.Join(scratch, "operator"),
		"-server", s.serve().Addr, "-namespace", s.namespace,
		"-kubeconfig", s.user(s.management, "config-operator-management").kubeconfig,
		"-guest-kubeconfig", s.user(s.guest, "config-operator-guest").kubeconfig))

	i.happen()

	i.awaitFix()
	assert.Zero(t, p.Stop(t))
}
