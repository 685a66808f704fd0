package splice

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

const whitespace = " \t\r\n"

// A cursor steps over YAML whose meaning is already known.
type cursor struct {
	text lines
	at   int
	// lost says that the text was not what the nodes led us to expect.
	lost bool
}

func (c *cursor) rest() string { return string(c.text[c.at:]) }

func (c *cursor) skipWhitespace() {
	c.at = len(c.text) - len(strings.TrimLeft(c.rest(), whitespace))
}

// skipBlanks moves past whitespace and comments, and returns the new offset.
func (c *cursor) skipBlanks() int {
	c.skipWhitespace()
	for strings.HasPrefix(c.rest(), "#") {
		c.at = c.text.nextLine(c.at)
		c.skipWhitespace()
	}
	return c.at
}

// accept moves past the token if it comes next, and otherwise stays.
func (c *cursor) accept(token string) bool {
	before := c.at
	c.skipBlanks()
	if strings.HasPrefix(c.rest(), token) {
		c.at += len(token)
		return true
	}
	c.at = before
	return false
}

func (c *cursor) expect(token string) {
	if !c.accept(token) {
		c.lost = true
	}
}

// skipProperties takes the anchor and the tag, in either order.
func (c *cursor) skipProperties(node *yaml.Node) {
	anchorPending := node.Anchor != "" && !c.accept("&"+node.Anchor)
	if node.Style&yaml.TaggedStyle != 0 {
		c.expect("!")
		c.at += max(strings.IndexAny(c.rest(), whitespace), 0)
	}
	if anchorPending {
		c.expect("&" + node.Anchor)
	}
}

func (c *cursor) skipScalar(node *yaml.Node) {
	switch {
	case node.Style&yaml.DoubleQuotedStyle != 0:
		c.skipQuoted(`"`, `\`)
	case node.Style&yaml.SingleQuotedStyle != 0:
		c.skipQuoted(`'`, `''`)
	case node.Style&blockStyles != 0:
		c.skipBlockScalar(node.Value)
	default:
		c.skipWords(node.Value)
	}
}

func (c *cursor) skipQuoted(quote, escape string) {
	c.expect(quote)
	for ; len(c.rest()) > 1; c.at++ {
		if strings.HasPrefix(c.rest(), escape) {
			c.at++
		} else if strings.HasPrefix(c.rest(), quote) {
			c.at++
			return
		}
	}
	c.lost = true
}

// skipWords relies on unquoted scalars having no escapes: text and value differ only in whitespace.
func (c *cursor) skipWords(value string) {
	isSpace := func(r rune) bool { return strings.ContainsRune(whitespace, r) }
	for word := range strings.FieldsFuncSeq(value, isSpace) {
		c.skipWhitespace()
		if !strings.HasPrefix(c.rest(), word) {
			c.lost = true
			return
		}
		c.at += len(word)
	}
}

func (c *cursor) skipBlockScalar(value string) {
	c.at = c.text.lineEnd(c.at)
	c.skipWords(value)
	content := strings.TrimRight(value, whitespace)
	// With |+ the blank lines at the end are part of the value.
	blankLines := strings.Count(value[len(content):], "\n")
	if content != "" {
		blankLines--
	}
	for range blankLines {
		c.at = min(c.text.nextLine(c.at), len(c.text)-1)
	}
	c.at = c.text.lineEnd(c.at)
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
		s.body = c.at
		s.end = c.at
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
	brackets := "[]"
	nodesPerEntry := 1
	if s.node.Kind == yaml.MappingNode {
		brackets = "{}"
		nodesPerEntry = 2
	}
	flow := s.node.Style&yaml.FlowStyle != 0
	s.bracketed = flow && c.accept(brackets[:1])
	for nodes := range slices.Chunk(s.node.Content, nodesPerEntry) {
		e := c.entry(nodes, flow)
		s.entries = append(s.entries, e)
		s.linked = s.linked || e.value.linked || e.value.node.Anchor != "" || e.value.node.Kind == yaml.AliasNode
		if s.bracketed {
			c.accept(",")
		}
	}
	if s.bracketed {
		c.expect(brackets[1:])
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
