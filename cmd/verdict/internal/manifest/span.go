package manifest

import (
	"slices"
	"strings"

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

func (c *cursor) span(node *yaml.Node) *span {
	s := &span{node: node, start: c.at, body: c.at, end: c.at}
	empty := node.Kind == yaml.ScalarNode && node.Value == "" && node.Style&^yaml.TaggedStyle == 0
	if c.lost || empty && node.Anchor == "" && node.Style == 0 {
		return s
	}
	s.start = c.skipBlanks()
	c.skipProperties(node)
	if empty {
		s.body, s.end = c.at, c.at
		return s
	}
	s.body = c.skipBlanks()
	switch node.Kind {
	case yaml.AliasNode:
		c.expect("*" + node.Value)
	case yaml.ScalarNode:
		c.skipScalar(node)
	default:
		c.collection(s)
	}
	s.end = c.at
	return s
}

func (c *cursor) collection(s *span) {
	open, closing, width := "[", "]", 1
	if s.node.Kind == yaml.MappingNode {
		open, closing, width = "{", "}", 2
	}
	flow := s.node.Style&yaml.FlowStyle != 0
	s.bracketed = flow && c.accept(open)
	for nodes := range slices.Chunk(s.node.Content, width) {
		e := c.entry(nodes, flow)
		s.entries = append(s.entries, e)
		s.linked = s.linked || e.value.linked || e.value.node.Anchor != "" || e.value.node.Kind == yaml.AliasNode
		if s.bracketed {
			c.accept(",")
		}
	}
	if s.bracketed {
		c.expect(closing)
	}
}

func (c *cursor) entry(nodes []*yaml.Node, flow bool) entry {
	e := entry{start: c.skipBlanks()}
	switch {
	case len(nodes) == 2:
		// kubectl writes long keys, as in managedFields, after a question mark.
		if strings.HasPrefix(c.rest(), "? ") {
			c.at++
		}
		e.key = c.span(nodes[0])
		c.accept(":")
	case !flow:
		c.expect("-")
	}
	e.indicator = c.at
	e.value = c.span(nodes[len(nodes)-1])
	return e
}
