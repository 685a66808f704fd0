//go:build unix

package manifest_test

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/operator-verdict/verdict/cmd/verdict/internal/manifest"
)

func inFolder(t *testing.T, files map[string]string) {
	t.Chdir(t.TempDir())
	for path, text := range files {
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	}
}

func loadPaths(paths ...string) manifest.Result {
	return manifest.Loader{Wanted: wanted}.Load(paths...)
}

func TestLoadWalksAMustGather(t *testing.T) {
	inFolder(t, map[string]string{
		"dump/z.yml": nodeA, "dump/nodes/b.JSON": jsonB, "dump/pods/current.log": "kind: Node\n\x00",
		"dump/config.yaml": "level: debug", "dump/chart.yaml": "apiVersion: v1\nkind: Pod\nspec: {{ .spec }}",
	})
	require.NoError(t, os.Symlink("..", "dump/nodes/loop"))
	require.NoError(t, os.Symlink("gone", "dump/dangling.yaml"))
	require.NoError(t, syscall.Mkfifo("dump/pipe.yaml", 0o600))

	result := loadPaths("dump", "dump/nodes")

	assert.Empty(t, problems(result))
	assert.Equal(t, []string{
		"dump/nodes/b.JSON, document 1 (Node b)",
		"dump/z.yml, document 1 (Node a)",
	}, descriptions(result.Objects))
	assert.Equal(t, []string{
		"skipped a file that does not parse and names no kind that is needed: dump/chart.yaml, document 1: " +
			"line 3: a key is a mapping or a list; if this is a template, render it first",
		"dump/dangling.yaml: skipped, since it is not a regular file",
		"dump/pipe.yaml: skipped, since it is not a regular file",
	}, result.Notes)
}

func TestABrokenFileInAFolderIsAProblemWhenItMayBeNeeded(t *testing.T) {
	for name, text := range map[string]string{
		"a wanted kind":             "apiVersion: core.gardener.cloud/v1beta1\nkind: Shoot\nspec: [",
		"a typed list in JSON":      `{"kind":"NodeList","items":[{`,
		"cut short before the kind": "apiVersion: v1\ndata: {a: \"",
		"damaged UTF-16":            "\xFF\xFEk\x00i\x00n\x00d\x00:\x00N\x00o\x00d\x00e",
	} {
		t.Run(name, func(t *testing.T) {
			inFolder(t, map[string]string{"a.yaml": text, "b.yaml": nodeB})
			result := loadPaths(".")
			require.Len(t, result.Problems, 1)
			require.ErrorContains(t, result.Problems[0].Err, "a.yaml, document 1: ")
			assert.Len(t, result.Objects, 1)
		})
	}
}

func TestLoadSaysWhyAPathGaveNothing(t *testing.T) {
	inFolder(t, map[string]string{"logs/a.log": "", "huge.yaml": ""})
	require.NoError(t, os.Truncate("huge.yaml", 256<<20+1))

	result := loadPaths("gone.yaml", "huge.yaml", "logs")

	assert.Equal(t, []string{
		"gone.yaml: no such file or directory",
		"huge.yaml: is larger than the limit of 256 MiB",
	}, problems(result))
	assert.Equal(t, []string{"logs: holds no .yaml, .yml or .json file"}, result.Notes)
}

func TestLoadReadsAPipeThatIsNamed(t *testing.T) {
	inFolder(t, nil)
	require.NoError(t, syscall.Mkfifo("63", 0o600))
	written := make(chan error)
	go func() { written <- os.WriteFile("63", []byte(nodeA), 0o600) }()

	assert.Equal(t, []string{"63, document 1 (Node a)"}, descriptions(loadPaths("63", "63").Objects))
	assert.NoError(t, <-written)
}
