package manifest_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/operator-verdict/verdict/cmd/verdict/internal/manifest"
)

const (
	nodeA = "apiVersion: v1\nkind: Node\nmetadata:\n  name: a\n"
	nodeB = "apiVersion: v1\nkind: Node\nmetadata:\n  name: b\n"
	jsonA = `{"apiVersion": "v1", "kind": "Node", "metadata": {"name": "a"}}`
	jsonB = `{"apiVersion": "v1", "kind": "Node", "metadata": {"name": "b"}}`
)

func wanted(kind schema.GroupKind) bool {
	return kind.String() == "Node" || kind.String() == "Secret" || kind.String() == "Shoot.core.gardener.cloud"
}

func load(text string) manifest.Result {
	return manifest.Loader{Stdin: strings.NewReader(text), Wanted: wanted}.Load("-")
}

func descriptions(objects []manifest.Object) (all []string) {
	for _, object := range objects {
		all = append(all, object.Where())
	}
	return all
}

func problems(result manifest.Result) (all []string) {
	for _, problem := range result.Problems {
		all = append(all, problem.Err.Error())
	}
	return all
}

func utf16(text string, order unicode.Endianness) string {
	encoded, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
	return encoded
}

var twoNodes = map[string]string{
	"documents":               "---\n" + nodeA + "---\n# none\n---\n" + nodeB + "---\n",
	"among other content":     nodeA + "---\nreplicas: 3\n---\ntext\n---\n" + nodeB,
	"a List":                  "apiVersion: v1\nkind: List\nitems:\n- " + jsonA + "\n- " + jsonB,
	"a List in a List":        `{"kind": "List", "items": [` + jsonA + `, {"kind": "List", "items": [` + jsonB + `]}]}`,
	"a typed list":            "apiVersion: v1\nkind: NodeList\nitems:\n- metadata: {name: a}\n- metadata: {name: b}\n",
	"JSON objects in a row":   jsonA + "\n" + jsonB,
	"a JSON array":            "[\n\t" + jsonA + ",\n\t" + jsonB + "\n]",
	"anchors and merge keys":  "kind: List\nitems:\n- &n " + jsonA + "\n- <<: *n\n  metadata: {name: b}\n",
	"CRLF":                    strings.ReplaceAll(nodeA+"---\n"+nodeB, "\n", "\r\n"),
	"a byte order mark":       "\uFEFF" + nodeA + "---\n\uFEFF" + nodeB,
	"UTF-16 LE":               utf16(nodeA+"---\n"+nodeB, unicode.LittleEndian),
	"UTF-16 BE JSON in a row": utf16(jsonA+jsonB, unicode.BigEndian),
}

func TestEveryFormGivesTheSameObjects(t *testing.T) {
	for name, text := range twoNodes {
		t.Run(name, func(t *testing.T) {
			result := load(text)
			assert.Empty(t, problems(result))
			for _, objects := range [][]manifest.Object{result.Objects, open(t, text).Objects()} {
				require.Len(t, objects, 2)
				got, err := json.Marshal([]map[string]any{objects[0].Object, objects[1].Object})
				require.NoError(t, err)
				assert.JSONEq(t, "["+jsonA+","+jsonB+"]", string(got))
			}
		})
	}
}

func TestScalarsAreReadAsKubectlReadsThem(t *testing.T) {
	for text, want := range map[string]any{
		"1.30":                 json.Number("1.30"),
		"1e3":                  json.Number("1e3"),
		".5":                   json.Number("0.5"),
		`"1.30"`:               "1.30",
		"1.30.2":               "1.30.2",
		"0644":                 int64(420),
		"0o644":                int64(420),
		"0x1F":                 int64(31),
		"1_000":                int64(1000),
		"-7":                   int64(-7),
		"08":                   int64(8),
		"18446744073709551615": json.Number("18446744073709551615"),
		"123e45678":            "123e45678",
		"1:30":                 "1:30",
		"yes":                  true,
		"on":                   true,
		"N":                    false,
		"'yes'":                "yes",
		"!!str 5":              "5",
		`!!int "5"`:            int64(5),
		"!!binary aGk=":        "hi",
		"~":                    nil,
		"":                     nil,
		"2026-01-02T03:04:05Z": "2026-01-02T03:04:05Z",
		"2026-01-02":           "2026-01-02",
	} {
		result := load(nodeA + "value: " + text)
		require.Len(t, result.Objects, 1, text)
		assert.Equal(t, want, result.Objects[0].Object["value"], text)
	}
}

func TestKeysAreStringsAsWritten(t *testing.T) {
	result := load(nodeA + "value: {1.30: a, on: b, 0644: c}")
	assert.Equal(t, map[string]any{"1.30": "a", "on": "b", "0644": "c"}, result.Objects[0].Object["value"])
}

func TestLoadNamesWhatItReads(t *testing.T) {
	var progress []int
	text := nodeA + "---\nkind: List\nitems:\n- {apiVersion: v1, kind: Pod, metadata: {name: 1}}\n" +
		"- {apiVersion: core.gardener.cloud/v1beta1, kind: Shoot, metadata: {name: \"f\\e\", namespace: dev}}\n" +
		"- metadata: {}\n"
	result := manifest.Loader{
		Stdin: strings.NewReader(text), Wanted: wanted, Progress: func(n int) { progress = append(progress, n) },
	}.Load("-", "-")

	assert.Equal(t, []string{
		"standard input, document 1 (Node a)",
		`standard input, document 2, item 2 (Shoot "dev/f\x1b")`,
	}, descriptions(result.Objects))
	assert.Equal(t, []string{"standard input, document 2, item 3: skipped, since it has no kind"}, result.Notes)
	assert.Equal(t, []int{1, 2}, progress)
	assert.Empty(t, result.Problems)
}

func TestBadInputIsOneProblemThatQuotesNoValue(t *testing.T) {
	const secret = "apiVersion: v1\nkind: Secret\n"
	for name, tc := range map[string]struct{ text, want string }{
		"a number for a name": {
			secret + "metadata: {name: 4242}",
			", document 1 (Secret): metadata.name: is a number, not a string; write it in quotes",
		},
		"a boolean for a namespace": {
			secret + "metadata: {name: a, namespace: no}",
			", document 1 (Secret a): metadata.namespace: is a boolean, not a string; write it in quotes",
		},
		"a number for a label": {
			secret + "metadata: {name: a, labels: {v: 1.30}}",
			`, document 1 (Secret a): metadata.labels["v"]: is a number, not a string; write it in quotes`,
		},
		"a list for annotations": {
			secret + "metadata: {name: a, annotations: [x]}",
			", document 1 (Secret a): metadata.annotations: is a list; write it as a mapping of keys to values",
		},
		"a string for metadata": {
			secret + "metadata: hunter2",
			", document 1 (Secret): metadata: is a string; write it as a mapping of keys to values",
		},
		"no apiVersion": {
			"kind: Shoot\nmetadata: {name: a}",
			", document 1 (Shoot a): apiVersion: is missing or malformed; write it like v1 or apps/v1",
		},
		"items that are not a list": {
			"kind: List\nitems: hunter2",
			", document 1: items: is a string; write it as a list of objects",
		},
		"infinity": {
			secret + "a: .inf",
			", document 1: line 3: Kubernetes has no infinite or undefined numbers; quote the value",
		},
		"a password that is an alias": {
			secret + "a: *hunter2",
			", document 1: line 3: an alias names no anchor of this document; if the value starts with *, quote it",
		},
		"a table from kubectl": {
			"NAME   STATUS\na      Ready\n",
			": holds no Kubernetes object, since nothing in it has an apiVersion and a kind; " +
				"if it comes from kubectl get, add -o yaml",
		},
	} {
		t.Run(name, func(t *testing.T) {
			result := load(tc.text)
			assert.Equal(t, []string{"standard input" + tc.want}, problems(result))
			assert.Empty(t, result.Objects)
			_, err := manifest.Open("-", strings.NewReader(tc.text))
			assert.EqualError(t, err, "standard input"+tc.want)
		})
	}
}

func TestOnlyLoadNeedsNames(t *testing.T) {
	const text = "apiVersion: v1\nkind: Node\nmetadata: {generateName: a-}"
	assert.Equal(t, []string{
		"standard input, document 1 (Node): metadata.name: is missing; give the object a name",
	}, problems(load(text)))
	assert.Len(t, open(t, text).Objects(), 1)
}

func TestNothingIsNoProblem(t *testing.T) {
	assert.Equal(t, manifest.Result{}, load("apiVersion: v1\nkind: List\nitems: []"))
	assert.Equal(t, manifest.Result{Notes: []string{"standard input: is empty"}}, load("# none\n"))
}

func TestIdenticalCopiesCountOnce(t *testing.T) {
	result := load(nodeA + "---\n" + jsonA)
	assert.Equal(t, []string{"standard input, document 1 (Node a)"}, descriptions(result.Objects))
	assert.Empty(t, result.Problems)
}

func TestDifferentCopiesAreBothLeftOut(t *testing.T) {
	const other = nodeA + "spec: {}\n"
	for _, text := range []string{
		nodeA + "---\n" + other + "---\n" + nodeA,
		other + "---\n" + nodeA + "---\n" + other,
	} {
		result := load(text + "---\n" + nodeB)
		assert.Equal(t, []string{"standard input, document 4 (Node b)"}, descriptions(result.Objects))
		require.Equal(t, []string{
			"standard input, document 1 (Node a): differs from the same object in standard input, document 2; " +
				"keep one copy",
		}, problems(result))
		assert.Equal(t, "a", result.Problems[0].Object.GetName())
	}
}
