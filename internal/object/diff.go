package object

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/operator-verdict/verdict/internal/fault"
	"github.com/operator-verdict/verdict/internal/hypershift"
)

// Diff says what changes, a line for each field. Before is nil for a new object.
// Of a Secret it gives the keys and no values.
func Diff(before, after client.Object) []string {
	var old Fields
	if before != nil {
		old, _ = Copy(before)
	}
	updated, _ := Copy(after)
	if Kind(after) == "Secret" {
		return secretDiff(old, updated)
	}
	return DiffFields(old, updated)
}

// DiffFields is Diff for any two mappings.
func DiffFields(before, after Fields) []string {
	var lines []string
	var walk func(path string, a, b any)
	walk = func(path string, a, b any) {
		if reflect.DeepEqual(a, b) {
			return
		}
		x, xOK := keyed(a)
		y, yOK := keyed(b)
		if (xOK || a == nil) && (yOK || b == nil && len(x) > 0) && !reflect.DeepEqual(x, y) {
			for _, key := range keysOf(x, y) {
				walk(joinPath(path, key), x[key], y[key])
			}
			return
		}
		lines = append(lines, fmt.Sprintf("%s: %s -> %s", path, show(a), show(b)))
	}
	walk("", before, after)
	return lines
}

// keyed gives a mapping as it is, and a list of named items by their names. A
// condition becomes its status and reason, without the rest that changes with them.
func keyed(value any) (Fields, bool) {
	if mapping, ok := value.(Fields); ok {
		return mapping, true
	}
	list, _ := value.([]any)
	byName := Fields{}
	for _, item := range list {
		fields, _ := item.(Fields)
		switch {
		case fields["type"] != nil && fields["status"] != nil:
			summary := fmt.Sprintf("%v (%v)", fields["status"], fields["reason"])
			byName[fmt.Sprintf("[%v]", fields["type"])] = unquoted(summary)
		case fields["name"] != nil:
			byName[fmt.Sprintf("[%v]", fields["name"])] = fields
		case fields["key"] != nil:
			byName[fmt.Sprintf("[%v]", fields["key"])] = unquoted(show(fields["value"]))
		}
	}
	return byName, len(list) > 0 && len(byName) == len(list)
}

// unquoted is text that is shown without quotes.
type unquoted string

func keysOf(a, b Fields) []string {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(keys)
	return slices.Compact(keys)
}

func joinPath(path, key string) string {
	switch {
	case path == "" || strings.HasPrefix(key, "["):
		return path + key
	case strings.ContainsAny(key, "./"):
		return path + "[" + key + "]"
	default:
		return path + "." + key
	}
}

func show(value any) string {
	const longest = 200
	if value == nil {
		return "(none)"
	}
	if w, ok := value.(unquoted); ok {
		return string(w)
	}
	if _, named := keyed(value); named {
		if _, list := value.([]any); list {
			return "(details differ)"
		}
	}
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // It came from JSON.
	return fault.Clip(strings.TrimSpace(text.String()), longest)
}

func secretDiff(before, after Fields) []string {
	values := func(secret Fields) Fields {
		all := Fields{}
		maps.Copy(all, At(secret, "data"))
		maps.Copy(all, At(secret, "stringData"))
		return all
	}
	old := values(before)
	updated := values(after)
	var lines []string
	for _, key := range keysOf(old, updated) {
		was, had := old[key]
		is, has := updated[key]
		switch {
		case !had:
			lines = append(lines, joinPath("data", key)+": added")
		case !has:
			lines = append(lines, joinPath("data", key)+": removed")
		case !reflect.DeepEqual(was, is):
			lines = append(lines, joinPath("data", key)+": changed")
		}
	}
	return append(lines, DiffFields(clusterLinks(before), clusterLinks(after))...)
}

// clusterLinks is what binds a Secret to its hosted cluster. Any other annotation may hold a copy of a value.
func clusterLinks(secret Fields) Fields {
	owners := Fields{}
	for _, owner := range Items(At(secret, "metadata"), "ownerReferences") {
		owners[fmt.Sprintf("[%v %v]", owner["kind"], owner["name"])] = owner["uid"]
	}
	const key = hypershift.HostedClusterAnnotation
	annotations := Fields{key: At(secret, "metadata", "annotations")[key]}
	return Fields{"metadata": Fields{"ownerReferences": owners, "annotations": annotations}}
}
