package manifest_test

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"
)

const podHeader = "apiVersion: v1\nkind: Pod\n"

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
				file := open(t, strings.ReplaceAll(tc.before, "\n", eol))
				var asKubectlReadsIt map[string]any
				require.NoError(t, yaml.Unmarshal([]byte(tc.after), &asKubectlReadsIt))
				file.Objects()[0].Object = asKubectlReadsIt
				assert.Equal(t, strings.ReplaceAll(tc.after, "\n", eol), yamlOf(t, file))
			}
		})
	}
}
