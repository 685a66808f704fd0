package yamldoc

import (
	"slices"

	"go.yaml.in/yaml/v3"
)

// IsMergeKey says whether a key of a mapping is the << that brings in the keys of other mappings.
func IsMergeKey(key *yaml.Node) bool {
	return key.Tag == "!!merge" && key.Value == "<<"
}

// merge replaces a mapping's merge key with what it brings in. The mapping's own keys win wherever
// they stand, and then those of the earlier source.
func merge(mapping *yaml.Node) (*yaml.Node, error) {
	lines := map[string]int{}
	at, err := checkKeys(mapping, lines)
	if err != nil || at < 0 {
		return mapping, err
	}
	sources := mapping.Content[at+1 : at+2]
	if sources[0].Kind == yaml.SequenceNode {
		sources = sources[0].Content
	}
	var inherited []*yaml.Node
	for _, source := range sources {
		if source.Kind != yaml.MappingNode {
			return nil, errorAt(mapping.Content[at].Line, "the merge key << takes a mapping or a list of mappings")
		}
		for pair := range slices.Chunk(source.Content, 2) {
			if _, taken := lines[pair[0].Value]; !taken {
				lines[pair[0].Value] = pair[0].Line
				inherited = append(inherited, pair...)
			}
		}
	}
	return withContent(mapping, slices.Concat(mapping.Content[:at], inherited, mapping.Content[at+2:])), nil
}

// checkKeys notes the line of each key, and returns the index of the merge key, or -1.
func checkKeys(mapping *yaml.Node, lines map[string]int) (int, error) {
	mergeAt := -1
	for i := 0; i < len(mapping.Content); i += 2 {
		key := mapping.Content[i]
		if key.Kind != yaml.ScalarNode {
			return 0, errorAt(key.Line, "a key is a mapping or a list; if this is a template, render it first")
		}
		if first, taken := lines[key.Value]; taken {
			return 0, errorAt(key.Line,
				"duplicate key %.64q, first on line %d; remove one, or put --- between documents",
				key.Value, first)
		}
		lines[key.Value] = key.Line
		if IsMergeKey(key) {
			mergeAt = i
		}
	}
	return mergeAt, nil
}
