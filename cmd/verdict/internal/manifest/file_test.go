package manifest_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/operator-verdict/verdict/cmd/verdict/internal/manifest"
)

func open(t require.TestingT, text string) *manifest.File {
	file, err := manifest.Open("-", strings.NewReader(text))
	require.NoError(t, err)
	return file
}

func yamlOf(t require.TestingT, file *manifest.File) string {
	out, err := file.YAML()
	require.NoError(t, err)
	return string(out)
}

func TestYAMLLeavesUnwrittenWhatAListImplies(t *testing.T) {
	const first = "apiVersion: v1\nkind: NodeList\nitems:\n- metadata: {name: a} # a\n"
	const second = "- metadata: {name: b}\n"
	file := open(t, first+second)
	file.Objects()[0].Object["x"] = []string{"1"}

	const want = first + "  x:\n  - \"1\"\n" + second
	assert.Equal(t, want, yamlOf(t, file))
	assert.Equal(t, want, yamlOf(t, file), "a second call")
}

func TestYAMLNamesTheDocumentThatCannotBeWritten(t *testing.T) {
	_, err := open(t, nodeA+"---\n"+`{"apiVersion": "v1", "kind": "Pod", "v": 1e999}`).YAML()
	assert.EqualError(t, err,
		"standard input, document 2: cannot be written as YAML that reads back the same; use JSON output")
}

func TestJSONOfAFile(t *testing.T) {
	const list = `{"apiVersion": "v1", "kind": "List", "items": `
	for name, tc := range map[string]struct{ text, want string }{
		"is the only object":   {nodeA + "---\nother: 1", jsonA},
		"is a List of several": {nodeA + "---\n" + nodeB, list + "[" + jsonA + "," + jsonB + "]}"},
		"is a List of none":    {"", list + "[]}"},
	} {
		t.Run(name, func(t *testing.T) {
			out, err := open(t, tc.text).JSON()
			require.NoError(t, err)
			assert.JSONEq(t, tc.want, string(out))
		})
	}
}

func TestJSONIsIndentedAndKeepsLiterals(t *testing.T) {
	file := open(t, "apiVersion: v1\nkind: Pod\nv: 1.30")
	file.Objects()[0].Object["w"] = "a && b"
	out, err := file.JSON()
	require.NoError(t, err)
	const want = "{\n  \"apiVersion\": \"v1\",\n  \"kind\": \"Pod\",\n  \"v\": 1.30,\n  \"w\": \"a && b\"\n}\n"
	assert.Equal(t, want, string(out)) //nolint:testifylint // The layout is the point.
}
