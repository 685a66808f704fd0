package splice_test

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
	"sigs.k8s.io/yaml"

	"github.com/operator-verdict/verdict/cmd/verdict/internal/splice"
	"github.com/operator-verdict/verdict/internal/yamldoc"
)

const (
	podHeader = "apiVersion: v1\nkind: Pod\n"
	nodeA     = "apiVersion: v1\nkind: Node\nmetadata:\n  name: a\n"
	nodeB     = "apiVersion: v1\nkind: Node\nmetadata:\n  name: b\n"
	jsonA     = `{"apiVersion": "v1", "kind": "Node", "metadata": {"name": "a"}}`
	jsonB     = `{"apiVersion": "v1", "kind": "Node", "metadata": {"name": "b"}}`
	added     = "x:\n- \"1\"\n"
)

func valuesOf(data []byte) ([]any, error) {
	var values []any
	for doc := range yamldoc.Parse(data) {
		value, err := doc.Value()
		if err != nil {
			return nil, err
		}
		values = append(values, value)
	}
	return values, nil
}

func mappingOf(t require.TestingT, data []byte) map[string]any {
	value, err := yamldoc.ParseValue(data)
	require.NoError(t, err)
	mapping, ok := value.(map[string]any)
	require.True(t, ok)
	return mapping
}

func rewrite(t require.TestingT, text string, values ...any) string {
	out, err := splice.Rewrite([]byte(text), values)
	require.NoError(t, err)
	return string(out)
}

// A spliceCase is written as a diff: a name after "== ", then lines that start with a space, - or +.
type spliceCase struct{ name, before, after string }

func spliceCases(t require.TestingT) (cases []spliceCase) {
	data, err := os.ReadFile("testdata/splices.txt")
	require.NoError(t, err)
	for _, text := range strings.Split("\n"+string(data), "\n== ")[1:] {
		name, diff, _ := strings.Cut(text, "\n")
		tc := spliceCase{name, podHeader, podHeader}
		for line := range strings.SplitSeq(strings.TrimRight(diff, "\n"), "\n") {
			if !strings.HasPrefix(line, "+") {
				tc.before += line[min(1, len(line)):] + "\n"
			}
			if !strings.HasPrefix(line, "-") {
				tc.after += line[min(1, len(line)):] + "\n"
			}
		}
		cases = append(cases, tc)
	}
	return cases
}

func TestYAMLChangesOnlyTheLinesConcerned(t *testing.T) {
	for _, tc := range spliceCases(t) {
		t.Run(tc.name, func(t *testing.T) {
			for _, eol := range []string{"\n", "\r\n"} {
				asKubectlReadsIt, err := yaml.YAMLToJSON([]byte(tc.after))
				require.NoError(t, err)
				got := rewrite(t, strings.ReplaceAll(tc.before, "\n", eol), mappingOf(t, asKubectlReadsIt))
				assert.Equal(t, strings.ReplaceAll(tc.after, "\n", eol), got)
			}
		})
	}
}

func crlf(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") }

func utf16(text string) string {
	encoded, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	return encoded
}

// fileCases say what becomes of a file when the Node a gains a field.
var fileCases = map[string]struct{ text, want string }{
	"leaves other documents byte for byte": {
		"%YAML 1.1\n--- # one\n" + nodeB + "\n...\n---\n---\nodd:   [ 1,2 ]\n---\n" + nodeA + "# end\n---\n",
		"%YAML 1.1\n--- # one\n" + nodeB + "\n...\n---\n---\nodd:   [ 1,2 ]\n---\n" + nodeA + added + "# end\n---\n",
	},
	"keeps CRLF":                 {crlf(nodeA + "---\n" + nodeB), crlf(nodeA + added + "---\n" + nodeB)},
	"keeps a byte order mark":    {"\uFEFF" + nodeA, "\uFEFF" + nodeA + added},
	"turns UTF-16 into UTF-8":    {utf16(nodeA), nodeA + added},
	"adds no final newline":      {strings.TrimSpace(nodeA), strings.TrimSpace(nodeA + added)},
	"turns JSON into block YAML": {jsonA + "\n" + jsonB + "\n", nodeA + added + "---\n" + nodeB},
	"keeps a last, unended block": {
		nodeA + "# c\nt: |\n  a\n  b",
		nodeA + "# c\nt: |-\n  a\n  b\n" + strings.TrimSpace(added),
	},
	"keeps the comments around JSON": {
		nodeB + "--- " + jsonA + " # a\n---\n",
		nodeB + "---\n" + nodeA + added + "# a\n---\n",
	},
	"keeps the key order of JSON": {
		`{"kind": "Pod", "apiVersion": "v1", "v": [1.30, "on", "a\nb\n", {"z": {}, "name": []}]}`,
		"kind: Pod\napiVersion: v1\nv:\n- 1.30\n- \"on\"\n- |\n  a\n  b\n- z: {}\n  name: []\n",
	},
	"edits a document in flow style": {
		"--- {apiVersion: v1, kind: Node, metadata: {name: a}} # a\n",
		"--- {apiVersion: v1, kind: Node, metadata: {name: a}, x: [\"1\"]} # a\n",
	},
	"falls back to the header and key order": {"# a\n" + nodeA + "t: !   z\n", "# a\n" + nodeA + "t: z\n" + added},
}

func TestRewriteOfAFile(t *testing.T) {
	for name, tc := range fileCases {
		t.Run(name, func(t *testing.T) {
			values, err := valuesOf([]byte(tc.text))
			require.NoError(t, err)
			for _, value := range values {
				object, _ := value.(map[string]any)
				if metadata, _ := object["metadata"].(map[string]any); metadata["name"] == "a" {
					object["x"] = []any{"1"}
				}
			}
			assert.Equal(t, tc.want, rewrite(t, tc.text, values...))
		})
	}
}

func TestRewriteNeedsAValueForEachDocument(t *testing.T) {
	_, err := splice.Rewrite([]byte(nodeA+"---\n"+nodeB), nil)
	assert.EqualError(t, err, "has 2 documents, but there are 0 values")
}
