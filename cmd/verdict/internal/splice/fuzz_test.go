package splice_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/operator-verdict/verdict/cmd/verdict/internal/splice"
)

func FuzzRewrite(f *testing.F) {
	for _, tc := range fileCases {
		f.Add([]byte(tc.text))
	}
	for _, tc := range spliceCases(f) {
		f.Add([]byte(tc.before))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		values, err := valuesOf(data)
		if err != nil || len(values) == 0 {
			return
		}
		for _, value := range values {
			// Only mappings are changed, as the objects of a manifest are.
			if mapping, ok := value.(map[string]any); ok {
				grow(mapping)
				mapping["added"] = "one\ntwo"
			}
		}
		want, err := json.MarshalIndent(values, "", "  ")
		require.NoError(t, err)
		out, err := splice.Rewrite(data, values)
		if err != nil {
			// JSON has numbers that YAML lacks, and growing may pass the limit on nesting.
			require.Regexp(t, `(?s)\d[eE]\+?\d{3}|\d{300}|\n {200}`, string(want), err)
			return
		}
		got, err := valuesOf(out)
		if err != nil && strings.Contains(err.Error(), "control characters") {
			// Comments around JSON are copied as they are, even with characters that YAML refuses.
			require.Regexp(t, `#.*[^\t\r\n -~]`, string(data))
			return
		}
		require.NoError(t, err)
		require.Equal(t, values, got)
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
