package yamldoc

import (
	"math"
	"slices"

	"go.yaml.in/yaml/v3"
)

// nodeBytes is what a node counts for beside its text, so that empty values are not free to repeat.
const nodeBytes = 16

// Resolve returns any node of a Document's Written as it is in its Root.
func Resolve(written *yaml.Node) (*yaml.Node, error) {
	spare := 0
	doc := Document{Written: written}
	doc.resolve(math.MaxInt, &spare)
	return doc.Root, doc.Err
}

// A resolver measures what aliases would expand to without expanding them, so it refuses a bomb at once.
type resolver struct {
	budget  int
	anchors map[*yaml.Node]resolved
	// ambiguity describes the first key that was repeated with another value.
	ambiguity error
}

type resolved struct {
	node         *yaml.Node
	size, height int
}

func (r *resolver) resolve(node *yaml.Node, depth int) (result resolved, err error) {
	if node.Kind == yaml.AliasNode {
		return r.alias(node, depth)
	}
	if node.Anchor != "" {
		r.anchors[node] = resolved{} // An alias that finds this lies inside its own anchor.
		defer func() { r.anchors[node] = result }()
	}
	if node.Kind == yaml.ScalarNode {
		return resolved{node: node, size: nodeBytes + len(node.Value)}, nil
	}
	if depth == MaxDepth {
		return resolved{}, tooDeep(node.Line)
	}
	return r.collection(node, depth)
}

func (r *resolver) alias(node *yaml.Node, depth int) (resolved, error) {
	target, seen := r.anchors[node.Alias]
	if !seen {
		return r.resolve(node.Alias, depth) // The anchor lies outside the node that Resolve was given.
	}
	r.budget -= target.size
	switch {
	case target.node == nil:
		return resolved{}, errorAt(node.Line, "an alias lies inside the anchor that it names")
	case r.budget < 0:
		return resolved{}, errorAt(node.Line,
			"aliases expand past the limit of %d times the document's size plus %d MiB",
			MaxAliasRatio, MaxAliasBytes>>20)
	case depth+target.height > MaxDepth:
		return resolved{}, tooDeep(node.Line)
	}
	return target, nil
}

// collection copies a node only when something under it changes, which in most files is never.
func (r *resolver) collection(node *yaml.Node, depth int) (resolved, error) {
	result := resolved{node: node, size: nodeBytes, height: 1}
	for i, written := range node.Content {
		child, err := r.resolve(written, depth+1)
		if err != nil {
			return resolved{}, err
		}
		if child.node != written {
			if result.node == node {
				result.node = withContent(node, slices.Clone(node.Content))
			}
			result.node.Content[i] = child.node
		}
		result.size += child.size
		result.height = max(result.height, child.height+1)
	}
	if node.Kind != yaml.MappingNode {
		return result, nil
	}
	mapping, err := r.withoutRepeats(result.node)
	if err != nil {
		return resolved{}, err
	}
	result.node, err = merge(mapping)
	return result, err
}

// withoutRepeats keeps each key of a mapping once, with its last value, as kubectl does.
func (r *resolver) withoutRepeats(mapping *yaml.Node) (*yaml.Node, error) {
	content := make([]*yaml.Node, 0, len(mapping.Content))
	indexes := map[string]int{}
	var sources []*yaml.Node
	for pair := range slices.Chunk(mapping.Content, 2) {
		key := pair[0]
		if key.Kind != yaml.ScalarNode {
			return nil, errorAt(key.Line, "a key is a mapping or a list; if this is a template, render it first")
		}
		if IsMergeKey(key) {
			sources = append(sources, pair[1])
		}
		at, repeated := indexes[key.Value]
		if !repeated {
			indexes[key.Value] = len(content)
			content = append(content, pair...)
			continue
		}
		if r.ambiguity == nil && !sameValue(content[at+1], pair[1]) {
			r.ambiguity = errorAt(key.Line,
				"duplicate key %.64q, first on line %d with another value; remove one, or put --- between documents",
				key.Value, content[at].Line)
		}
		content[at+1] = pair[1]
	}
	if len(content) == len(mapping.Content) {
		return mapping, nil
	}
	if len(sources) > 1 {
		content[indexes["<<"]+1] = joinSources(sources)
	}
	return withContent(mapping, content), nil
}

func withContent(node *yaml.Node, content []*yaml.Node) *yaml.Node {
	clone := *node
	clone.Content = content
	return &clone
}
