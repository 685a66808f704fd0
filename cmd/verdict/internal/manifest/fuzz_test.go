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
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, problem := range problems(manifest.Loader{Stdin: bytes.NewReader(data)}.Load("-")) {
			require.False(t, strings.ContainsAny(problem, "\x1b\r\n"), problem)
		}
		file, err := manifest.Open("-", bytes.NewReader(data))
		if err != nil {
			return
		}
		for _, object := range file.Objects() {
			object.Object["added"] = "one\ntwo"
		}
		want, err := file.JSON()
		require.NoError(t, err)
		out, err := file.YAML()
		if err != nil {
			// JSON has numbers that YAML lacks.
			require.Regexp(t, `\d[eE]\+?\d{3}|\d{300}`, string(want), err)
			return
		}
		got, err := open(t, string(out)).JSON()
		require.NoError(t, err)
		require.Equal(t, string(want), string(got))
	})
}

func BenchmarkLoad(b *testing.B) {
	const node = `{"apiVersion": "v1", "kind": "Node", "metadata": {"name": "n%d", "labels": {"a": "b"}}}`
	const item = "- apiVersion: v1\n  kind: Node\n  metadata:\n    name: n%d # c\n    labels:\n      a: b\n"
	for name, form := range map[string]struct{ head, item, tail string }{
		"YAML documents": {"", "---\napiVersion: v1\nkind: Node\nmetadata:\n  name: n%d\n  labels:\n    a: b\n", ""},
		"YAML List":      {"kind: List\nitems:\n", item, ""},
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
