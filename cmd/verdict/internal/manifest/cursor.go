package manifest

import (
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
	for c.skipWhitespace(); strings.HasPrefix(c.rest(), "#"); c.skipWhitespace() {
		c.at = c.text.nextLine(c.at)
	}
	return c.at
}

// accept moves past the token if it comes next, and otherwise stays.
func (c *cursor) accept(token string) bool {
	before := c.at
	if c.skipBlanks(); strings.HasPrefix(c.rest(), token) {
		c.at += len(token)
		return true
	}
	c.at = before
	return false
}

func (c *cursor) expect(token string) {
	c.lost = !c.accept(token) || c.lost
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
	for c.expect(quote); len(c.rest()) > 1; c.at++ {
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
	for word := range strings.FieldsFuncSeq(value, func(r rune) bool { return strings.ContainsRune(whitespace, r) }) {
		if c.skipWhitespace(); !strings.HasPrefix(c.rest(), word) {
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
