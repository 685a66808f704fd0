package splice

import (
	"go.yaml.in/yaml/v3"
)

// A span is where a node stands in the text. The parser tells only where a node starts.
type span struct {
	node *yaml.Node
	// start comes before the node's anchor and tag, and body after them.
	start, body, end int
	entries          []entry
	// bracketed is false for block collections, and for a bare pair as in [a: b].
	bracketed bool
	// linked says that there is an anchor or an alias somewhere inside.
	linked bool
}

// An entry is a key with its value, or an item of a list, which has no key.
type entry struct {
	key, value *span
	// start is at the key or the dash, and indicator just after the colon or the dash.
	start, indicator int
}

func (s *span) isBlock() bool {
	return len(s.entries) > 0 && s.node.Style&yaml.FlowStyle == 0
}

// locate finds the spans by walking the text in step with the nodes that were parsed from it.
func locate(root *yaml.Node, text lines) (*span, bool) {
	c := cursor{text: text}
	located := c.span(root)
	return located, !c.lost
}
