// Package consumer shows that importing the clients leaves an operator's dependencies where they are.
package consumer

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/operator-verdict/verdict/test/internal/harness"
)

// pinned is what HyperShift and Gardener build with.
var pinned = []string{
	"google.golang.org/grpc v1.82.1",
	"k8s.io/api v0.36.3",
	"k8s.io/apimachinery v0.36.3",
	"k8s.io/client-go v0.36.3",
	"sigs.k8s.io/controller-runtime v0.24.1",
}

const goMod = `module example.com/operator

go 1.26.0

require (
	github.com/operator-verdict/verdict v0.0.0
	%s
)

replace github.com/operator-verdict/verdict => %q
`

const source = `package operator

import (
	_ "github.com/operator-verdict/verdict/clients"
	_ "github.com/operator-verdict/verdict/clients/node"
	_ "github.com/operator-verdict/verdict/clients/release"
	_ "github.com/operator-verdict/verdict/clients/secret"
	_ "github.com/operator-verdict/verdict/clients/shoot"
	_ "github.com/operator-verdict/verdict/clients/sidecar"
)
`

func TestImportingTheClientsKeepsAnOperatorsVersions(t *testing.T) {
	module := t.TempDir()
	sums, err := os.ReadFile(harness.Path("go.sum"))
	require.NoError(t, err)
	for name, text := range map[string]string{
		"go.mod": fmt.Sprintf(goMod, strings.Join(pinned, "\n\t"), harness.Path()), "go.sum": string(sums), "operator.go": source,
	} {
		require.NoError(t, os.WriteFile(filepath.Join(module, name), []byte(text), 0o600))
	}
	run := func(args ...string) []string {
		var problems strings.Builder
		cmd := exec.Command("go", args...)
		cmd.Dir, cmd.Env, cmd.Stderr = module, append(os.Environ(), "GOWORK=off"), &problems
		output, err := cmd.Output()
		require.NoError(t, err, "%s: %s", cmd, &problems)
		return strings.Split(string(output), "\n")
	}

	run("mod", "tidy")
	run("build", "./...")

	assert.Subset(t, run("list", "-deps", "-f", "{{with .Module}}{{.Path}} {{.Version}}{{end}}"), pinned)
	assert.Equal(t, "1.26.0", run("list", "-m", "-f", "{{.GoVersion}}")[0])
	linked := run("list", "-deps")
	assert.NotContains(t, linked, "github.com/operator-verdict/verdict/policy")
	assert.NotContains(t, linked, "github.com/operator-verdict/verdict/server")
}
