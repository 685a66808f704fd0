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
	return resolveWithin(written, math.MaxInt, &spare)
}

// resolveWithin lets aliases add the document's own allowance, and then what the file has to spare.
func resolveWithin(written *yaml.Node, allowance int, spare *int) (*yaml.Node, error) {
	r := resolver{budget: allowance + *spare, anchors: map[*yaml.Node]resolved{}}
	root, err := r.resolve(written, 0)
	*spare = max(min(*spare, r.budget), 0)
	return root.node, err
}

// A resolver measures what aliases would expand to without expanding them, so it refuses a bomb at once.
type resolver struct {
	budget  int
	anchors map[*yaml.Node]resolved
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
	var err error
	if node.Kind == yaml.MappingNode {
		result.node, err = merge(result.node)
	}
	return result, err
}

func withContent(node *yaml.Node, content []*yaml.Node) *yaml.Node {
	clone := *node
	clone.Content = content
	return &clone
}
