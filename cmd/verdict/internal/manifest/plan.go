package manifest

import (
	"maps"
	"reflect"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/operator-verdict/verdict/internal/yamldoc"
)

const fresh = -1

// A step is one entry of a collection as it is to be written.
type step struct {
	// old is the index of the entry that it continues, or fresh.
	old  int
	want any
	// key and like are for a fresh entry of a mapping. like is the value that a merge key gave it.
	key  string
	like *yaml.Node
}

func (s *splicer) plan(old *span, want any) []step {
	if mapping, ok := want.(map[string]any); ok {
		return s.planMapping(old, mapping)
	}
	items, _ := want.([]any)
	oldItems, _ := oldValue(old.node).([]any)
	steps := make([]step, len(items))
	for i, index := range matchItems(oldItems, items) {
		steps[i] = step{old: index, want: items[i]}
	}
	return steps
}

// planMapping puts new keys last, where they override a merge key for every reader.
func (s *splicer) planMapping(old *span, want map[string]any) []step {
	var steps []step
	remaining := maps.Clone(want)
	for i, e := range old.entries {
		key := resolved(e.key.node)
		if !yamldoc.IsMergeKey(key) {
			if value, kept := want[key.Value]; kept {
				steps = append(steps, step{old: i, want: value})
				delete(remaining, key.Value)
			}
		} else if sources := s.current(e.value.node); keepsMerge(old, want, remaining, sources) {
			steps = append(steps, step{old: i, want: sources})
			inherited := inheritedFrom(sources)
			maps.DeleteFunc(remaining, func(key string, value any) bool {
				given, ok := inherited[key]
				return ok && reflect.DeepEqual(given, value)
			})
		}
	}
	for _, f := range orderFields(remaining, resolved(old.node)) {
		steps = append(steps, step{old: fresh, want: want[f.key], key: f.key, like: f.like})
	}
	return steps
}

// current is what the value of a merge key stands for, now that its anchors may have changed.
func (s *splicer) current(node *yaml.Node) any {
	if value, written := s.anchors[node.Value]; written && node.Kind == yaml.AliasNode {
		if _, isMapping := value.(map[string]any); isMapping {
			return value
		}
	}
	if node.Kind != yaml.SequenceNode {
		return oldValue(node)
	}
	sources := make([]any, len(node.Content))
	for i, source := range node.Content {
		sources[i] = s.current(source)
	}
	return sources
}

func inheritedFrom(sources any) map[string]any {
	inherited := map[string]any{}
	switch sources := sources.(type) {
	case map[string]any:
		return sources
	case []any:
		for _, source := range slices.Backward(sources) {
			maps.Copy(inherited, inheritedFrom(source))
		}
	}
	return inherited
}

// keepsMerge says no when the merge key would bring in a key that the mapping must not have. It also says
// no when, in a changed mapping, it contradicts a key above it, since kubectl then lets the merge win.
func keepsMerge(old *span, want, remaining map[string]any, sources any) bool {
	contradicts := false
	for key, value := range inheritedFrom(sources) {
		wanted, ok := want[key]
		if !ok {
			return false
		}
		_, below := remaining[key]
		contradicts = contradicts || !below && !reflect.DeepEqual(value, wanted)
	}
	return !contradicts || reflect.DeepEqual(oldValue(old.node), any(want)) && !sourcesChanged(old, sources)
}

func sourcesChanged(old *span, sources any) bool {
	return slices.ContainsFunc(old.entries, func(e entry) bool {
		return yamldoc.IsMergeKey(e.key.node) && !reflect.DeepEqual(oldValue(e.value.node), sources)
	})
}
