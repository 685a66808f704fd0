package manifest_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/operator-verdict/verdict/cmd/verdict/internal/manifest"
)

func FuzzManifest(f *testing.F) {
	for _, text := range twoNodes {
		f.Add([]byte(text))
	}
	for _, tc := range spliceCases(f) {
		f.Add([]byte(tc.before))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, problem := range problems(manifest.Loader{Stdin: bytes.NewReader(data)}.Load("-")) {
			require.False(t, strings.ContainsAny(problem, "\x1b\r\n"), problem)
		}
		file, err := manifest.Open("-", bytes.NewReader(data))
		if err != nil {
			return
		}
		for _, object := range file.Objects() {
			for key, value := range object.Object {
				if key != "metadata" {
					object.Object[key] = grow(value)
				}
			}
			object.Object["added"] = "one\ntwo"
		}
		want, err := file.JSON()
		require.NoError(t, err)
		out, err := file.YAML()
		if err != nil {
			// JSON has numbers that YAML lacks, and growing may pass the limit on nesting.
			require.Regexp(t, `(?s)\d[eE]\+?\d{3}|\d{300}|\n {200}`, string(want), err)
			return
		}
		got, err := open(t, string(out)).JSON()
		require.NoError(t, err)
		require.Equal(t, string(want), string(got))
	})
}

// grow adds to every collection, so that the edits reach all parts of a document.
func grow(value any) any {
	switch value := value.(type) {
	case map[string]any:
		for key, child := range value {
			value[key] = grow(child)
		}
		value["added"] = "on"
	case []any:
		for i, child := range value {
			value[i] = grow(child)
		}
		return append(value, "added")
	}
	return value
}

func BenchmarkLoad(b *testing.B) {
	const node = `{"apiVersion": "v1", "kind": "Node", "metadata": {"name": "n%d", "labels": {"a": "b"}}}`
	for name, form := range map[string]struct{ head, item, tail string }{
		"YAML documents": {"", "---\napiVersion: v1\nkind: Node\nmetadata:\n  name: n%d\n  labels:\n    a: b\n", ""},
		"YAML List":      {"kind: List\nitems:\n", "- apiVersion: v1\n  kind: Node\n  metadata:\n    name: n%d # c\n    labels:\n      a: b\n", ""},
		"JSON objects":   {"", node, ""},
		"JSON List":      {`{"kind": "List", "items": [`, node + ",", "null]}"},
	} {
		for _, count := range []int{10_000, 100_000} {
			b.Run(fmt.Sprintf("%s/%d", name, count), func(b *testing.B) {
				text := []byte(form.head)
				for i := range count {
					text = fmt.Appendf(text, form.item, i)
				}
				for b.Loop() {
					require.Len(b, load(string(text)+form.tail).Objects, count)
				}
			})
		}
	}
}
