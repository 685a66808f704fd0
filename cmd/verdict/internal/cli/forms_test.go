package cli

import (
	"os"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
	"sigs.k8s.io/yaml"
)

// forms returns the same documents as people have them.
func forms(t *testing.T, text string) map[string]string {
	var objects []string
	for document := range strings.SplitSeq(text, "\n---\n") {
		asJSON, err := yaml.YAMLToJSON([]byte(document))
		require.NoError(t, err)
		objects = append(objects, string(asJSON))
	}
	crlf := strings.ReplaceAll(text, "\n", "\r\n")
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
	require.NoError(t, err)
	merged := strings.ReplaceAll(text, "  namespace: clusters-demo\n", "  <<: &shared {namespace: clusters-demo}\n")
	return map[string]string{
		"empty documents":        "---\n# nothing\n---\n" + text + "---\n",
		"a List":                 `{"apiVersion": "v1", "kind": "List", "items": [` + strings.Join(objects, ",") + "]}",
		"JSON one after another": strings.Join(objects, "\n"),
		"CRLF":                   crlf,
		"a byte order mark":      "\ufeff" + text,
		"UTF-16":                 utf16,
		"a merge key":            merged,
	}
}

func TestPlanGivesTheSameResultForFilesAsPeopleHaveThem(t *testing.T) {
	want := planJSON(example(t, "node"))
	require.Equal(t, exampleNodes, want.decided(t))
	for form, text := range forms(t, example(t, "node")) {
		assert.Equal(t, want, planJSON(text), form)
	}

	_, management, _ := strings.Cut(example(t, "node"), "name: cedar\n---\n")
	const nodeList = `{"apiVersion": "v1", "kind": "NodeList", "items": [
		{"metadata": {"name": "cedar"}}, {"metadata": {"name": "birch"}}, {"metadata": {"name": "alder"}}]}`
	gathered := t.TempDir()
	require.NoError(t, os.CopyFS(gathered, fstest.MapFS{
		"namespaces/clusters-demo/capi.yaml": {Data: []byte(management)},
		"namespaces/pods/current.log":        {Data: []byte("E0101 kind: [\n")},
		"cluster/nodes.json":                 {Data: []byte(nodeList)},
	}))
	assert.Equal(t, want, run("", "plan", "-f", gathered, "-o", "json"), "a folder tree with a typed list")
}
