package splice_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"
)

var (
	keys    = []string{"name", "containers", "initContainers", "args", "mountPath"}
	awkward = []string{"a", "b", "on", "1.30", "", "a\nb\n", "- x", "#", "a,b", "---"}
	texts   = rapid.OneOf(rapid.SampledFrom(awkward), rapid.String())
	// leaves are the ways to write a value that has no block under it.
	leaves = []string{
		"", " a", " b # beside", " 'é''s'", ` "\" #"`, " 0644", " []", " {}", " !!str 1", " two\n  lines",
		" [a, {name: b, args: }]", " {name: a, args: [b,], k}", " [\n  a, # one\n  b # two\n  ]", " [k: v]",
		" |\n  a\n  # b", " >-\n  a\n\n  b", " |+\n  a\n",
	}
)

// An author writes YAML in the many styles that people do.
type author struct {
	*rapid.T
	anchors int
}

func (a *author) pick(options ...string) string { return rapid.SampledFrom(options).Draw(a.T, "pick") }

func (a *author) mapping(indent string, depth int) (text string) {
	for _, key := range rapid.SliceOfNDistinct(rapid.SampledFrom(keys), 1, 3, rapid.ID).Draw(a.T, "keys") {
		text += a.pick("", "\n", indent+"# above\n") + indent + key + ":" + a.value(indent, depth, a.pick("", "  "))
	}
	return text
}

func (a *author) value(indent string, depth int, listIndent string) (text string) {
	switch form := rapid.IntRange(0, 5).Draw(a.T, "form"); {
	case form == 0 && depth > 0:
		text = " # beside\n" + a.mapping(indent+a.pick("  ", "    "), depth-1)
		a.anchors++
		return fmt.Sprintf(" &a%d%s", a.anchors, text)
	case form <= 2 && depth > 0:
		indent += listIndent
		for range rapid.IntRange(1, 3).Draw(a.T, "items") {
			if a.pick("compact", "other") == "compact" {
				text += indent + "- " + strings.TrimLeft(a.mapping(indent+"  ", depth-1), " \n")
			} else {
				text += indent + "-" + a.value(indent, depth-1, "  ")
			}
		}
		return "\n" + text
	case form == 3 && a.anchors > 0:
		alias := fmt.Sprintf("*a%d\n", rapid.IntRange(1, a.anchors).Draw(a.T, "anchor"))
		return a.pick(" ", "\n"+indent+"  <<: ") + alias
	default:
		return strings.ReplaceAll(a.pick(leaves...), "\n", "\n"+indent) + "\n"
	}
}

func newValue(t *rapid.T, depth int) any {
	switch form := rapid.IntRange(0, 4).Draw(t, "form"); {
	case form == 0 && depth > 0:
		return map[string]any{"name": texts.Draw(t, "name"), texts.Draw(t, "key"): newValue(t, depth-1)}
	case form == 1 && depth > 0:
		return []any{newValue(t, depth-1), newValue(t, depth-1)}
	case form == 2:
		return rapid.SampledFrom([]any{nil, true, int64(7)}).Draw(t, "scalar")
	default:
		return texts.Draw(t, "text")
	}
}

func mutate(t *rapid.T, value any) any {
	action := rapid.IntRange(0, 7).Draw(t, "action")
	if mapping, ok := value.(map[string]any); ok && len(mapping) > 0 {
		key := rapid.SampledFrom(slices.Sorted(maps.Keys(mapping))).Draw(t, "key")
		switch action {
		case 6:
			delete(mapping, key)
		case 7:
			mapping[rapid.SampledFrom(keys).Draw(t, "new key")] = newValue(t, 2)
		default:
			mapping[key] = mutate(t, mapping[key])
		}
		return mapping
	}
	if list, ok := value.([]any); ok && len(list) > 0 {
		i := rapid.IntRange(0, len(list)-1).Draw(t, "index")
		switch action {
		case 5:
			list[0], list[i] = list[i], list[0]
		case 6:
			return slices.Delete(list, i, i+1)
		case 7:
			return slices.Insert(list, i+rapid.IntRange(0, 1).Draw(t, "after"), newValue(t, 2))
		default:
			list[i] = mutate(t, list[i])
		}
		return list
	}
	return newValue(t, 2)
}

func TestKubectlReadsBackAnyChange(t *testing.T) {
	if flag.Lookup("rapid.seed").Value.String() == "0" {
		require.NoError(t, flag.Set("rapid.seed", "1"))
	}
	rapid.Check(t, func(t *rapid.T) {
		a := &author{T: t}
		eol := a.pick("\n", "\r\n")
		// Only a document that was written anew loses the odd spacing.
		head := strings.ReplaceAll(podHeader+"odd:   spacing # stays\nspec:\n", "\n", eol)
		text := head + strings.ReplaceAll(a.mapping("  ", 3), "\n", eol)
		text = strings.TrimSuffix(text, a.pick("", eol))
		object := mappingOf(t, []byte(text))
		for range rapid.IntRange(1, 4).Draw(t, "changes") {
			object["spec"] = mutate(t, object["spec"])
		}

		out := rewrite(t, text, object)

		want, err := json.Marshal(object)
		require.NoError(t, err)
		got, err := yaml.YAMLToJSON([]byte(out))
		require.NoError(t, err)
		require.JSONEq(t, string(want), string(got), "%s\nbecame\n%s", text, out)
		require.Contains(t, out, "odd:   spacing # stays"+eol, "%s\nbecame\n%s", text, out)
	})
}
