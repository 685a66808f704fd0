package manifest_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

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

func TestYAMLOfAFile(t *testing.T) {
	const added = "x:\n- \"1\"\n"
	crlf := strings.NewReplacer("\n", "\r\n").Replace
	for name, tc := range map[string]struct{ text, want string }{
		"leaves other documents byte for byte": {
			"%YAML 1.1\n--- # one\n" + nodeB + "\n...\n---\n---\nodd:   [ 1,2 ]\n---\n" + nodeA + "# end\n---\n",
			"%YAML 1.1\n--- # one\n" + nodeB + "\n...\n---\n---\nodd:   [ 1,2 ]\n---\n" + nodeA + added + "# end\n---\n",
		},
		"keeps CRLF":                     {crlf(nodeA + "---\n" + nodeB), crlf(nodeA + added + "---\n" + nodeB)},
		"keeps a byte order mark":        {"\uFEFF" + nodeA, "\uFEFF" + nodeA + added},
		"turns UTF-16 into UTF-8":        {utf16(nodeA, unicode.LittleEndian), nodeA + added},
		"adds no final newline":          {strings.TrimSpace(nodeA), strings.TrimSpace(nodeA + added)},
		"keeps a last, unended block":    {nodeA + "# c\nt: |\n  a\n  b", nodeA + "# c\nt: |-\n  a\n  b\n" + strings.TrimSpace(added)},
		"turns JSON into block YAML":     {jsonA + "\n" + jsonB + "\n", nodeA + added + "---\n" + nodeB},
		"keeps the comments around JSON": {nodeB + "--- " + jsonA + " # a\n---\n", nodeB + "---\n" + nodeA + added + "# a\n---\n"},
		"keeps the key order of JSON": {
			`{"kind": "Pod", "apiVersion": "v1", "v": [1.30, "on", "a\nb\n", {"z": {}, "name": []}]}`,
			"kind: Pod\napiVersion: v1\nv:\n- 1.30\n- \"on\"\n- |\n  a\n  b\n- z: {}\n  name: []\n",
		},
		"leaves unwritten what a list implies": {
			"apiVersion: v1\nkind: NodeList\nitems:\n- metadata: {name: a} # a\n- metadata: {name: b}\n",
			"apiVersion: v1\nkind: NodeList\nitems:\n- metadata: {name: a} # a\n  x:\n  - \"1\"\n- metadata: {name: b}\n",
		},
		"edits a document in flow style": {
			"--- {apiVersion: v1, kind: Node, metadata: {name: a}} # a\n",
			"--- {apiVersion: v1, kind: Node, metadata: {name: a}, x: [\"1\"]} # a\n",
		},
		"falls back to the header and key order": {"# a\n" + nodeA + "t: !   z\n", "# a\n" + nodeA + "t: z\n" + added},
	} {
		t.Run(name, func(t *testing.T) {
			file := open(t, tc.text)
			for _, object := range file.Objects() {
				if object.GetName() == "a" {
					object.Object["x"] = []string{"1"}
				}
			}
			assert.Equal(t, tc.want, yamlOf(t, file))
			assert.Equal(t, tc.want, yamlOf(t, file), "a second call")
		})
	}
}

func TestJSONOfAFile(t *testing.T) {
	for name, tc := range map[string]struct{ text, want string }{
		"is the only object":   {nodeA + "---\nother: 1", jsonA},
		"is a List of several": {nodeA + "---\n" + nodeB, `{"apiVersion": "v1", "kind": "List", "items": [` + jsonA + "," + jsonB + "]}"},
		"is a List of none":    {"", `{"apiVersion": "v1", "kind": "List", "items": []}`},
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
	assert.Equal(t, "{\n  \"apiVersion\": \"v1\",\n  \"kind\": \"Pod\",\n  \"v\": 1.30,\n  \"w\": \"a && b\"\n}\n", string(out)) //nolint:testifylint // The layout is the point.
}
