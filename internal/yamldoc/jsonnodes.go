package yamldoc

import (
	"bytes"
	"encoding/json"

	"go.yaml.in/yaml/v3"
)

// A jsonBuilder makes nodes of text that is known to be valid JSON. The YAML parser cannot:
// it refuses tabs, \/ and surrogate pairs.
type jsonBuilder struct {
	rest []byte
	line int
}

func (b *jsonBuilder) node(depth int) (*yaml.Node, error) {
	switch b.advance() {
	case '{':
		return b.collection(&yaml.Node{Kind: yaml.MappingNode, Tag: "!!map", Line: b.line}, depth)
	case '[':
		return b.collection(&yaml.Node{Kind: yaml.SequenceNode, Tag: "!!seq", Line: b.line}, depth)
	case '"':
		value, err := b.quoted()
		const style = yaml.DoubleQuotedStyle
		return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Style: style, Value: value, Line: b.line}, err
	default:
		return b.literal(), nil
	}
}

// advance moves to the next value or closing bracket, and returns its first byte.
func (b *jsonBuilder) advance() byte {
	for ; ; b.rest = b.rest[1:] {
		switch c := b.rest[0]; c {
		case '\n':
			b.line++
		case ' ', '\t', '\r', ',', ':':
		default:
			return c
		}
	}
}

func (b *jsonBuilder) collection(node *yaml.Node, depth int) (*yaml.Node, error) {
	if depth == MaxDepth {
		return nil, tooDeep(b.line)
	}
	b.rest = b.rest[1:]
	for c := b.advance(); c != '}' && c != ']'; c = b.advance() {
		child, err := b.node(depth + 1)
		if err != nil {
			return nil, err
		}
		node.Content = append(node.Content, child)
	}
	b.rest = b.rest[1:]
	return node, nil
}

func (b *jsonBuilder) quoted() (string, error) {
	end := 1
	for ; b.rest[end] != '"'; end++ {
		if b.rest[end] == '\\' {
			end++
		}
	}
	token := b.rest[:end+1]
	b.rest = b.rest[end+1:]
	if !bytes.ContainsRune(token, '\\') {
		return string(token[1:end]), nil
	}
	var value string
	err := json.Unmarshal(token, &value)
	return value, err
}

func (b *jsonBuilder) literal() *yaml.Node {
	end := bytes.IndexAny(b.rest, " \t\r\n,]}")
	if end < 0 {
		end = len(b.rest)
	}
	node := &yaml.Node{Kind: yaml.ScalarNode, Value: string(b.rest[:end]), Line: b.line}
	b.rest = b.rest[end:]
	node.Tag = node.ShortTag()
	if node.Tag == "!!str" {
		node.Tag = "!!float" // A number beyond the range of float64 is still a number.
	}
	return node
}
