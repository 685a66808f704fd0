package yamldoc

import (
	"reflect"
	"slices"

	"go.yaml.in/yaml/v3"
)

// IsMergeKey says whether a key of a mapping is the << that brings in the keys of other mappings.
func IsMergeKey(key *yaml.Node) bool {
	return key.Tag == "!!merge" && key.Value == "<<"
}

// merge replaces a mapping's merge key with what it brings in. The mapping's own keys win wherever
// they stand, and then those of the earlier source. No key of the mapping may be repeated.
func merge(mapping *yaml.Node) (*yaml.Node, error) {
	at := -1
	taken := map[string]bool{}
	for i := 0; i < len(mapping.Content); i += 2 {
		taken[mapping.Content[i].Value] = true
		if IsMergeKey(mapping.Content[i]) {
			at = i
		}
	}
	if at < 0 {
		return mapping, nil
	}
	var inherited []*yaml.Node
	for _, source := range mergeSources(mapping.Content[at+1]) {
		if source.Kind != yaml.MappingNode {
			return nil, errorAt(mapping.Content[at].Line, "the merge key << takes a mapping or a list of mappings")
		}
		for pair := range slices.Chunk(source.Content, 2) {
			if !taken[pair[0].Value] {
				taken[pair[0].Value] = true
				inherited = append(inherited, pair...)
			}
		}
	}
	return withContent(mapping, slices.Concat(mapping.Content[:at], inherited, mapping.Content[at+2:])), nil
}

func mergeSources(value *yaml.Node) []*yaml.Node {
	if value.Kind == yaml.SequenceNode {
		return value.Content
	}
	return []*yaml.Node{value}
}

// joinSources makes one list of the values of several merge keys, in which the later key wins.
func joinSources(values []*yaml.Node) *yaml.Node {
	joined := &yaml.Node{Kind: yaml.SequenceNode}
	for _, value := range slices.Backward(values) {
		joined.Content = append(joined.Content, mergeSources(value)...)
	}
	return joined
}

// sameValue says whether two resolved nodes read the same.
func sameValue(a, b *yaml.Node) bool {
	first, firstErr := Value(a)
	second, secondErr := Value(b)
	return firstErr == nil && secondErr == nil && reflect.DeepEqual(first, second)
}
