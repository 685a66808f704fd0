package splice

import (
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// longestKey is under the 1024 characters that a YAML parser looks ahead for the colon.
const longestKey = 1000

// A renderer writes values as block YAML. Its methods take, as like, the resolved node that the value
// replaces, if any, and keep that node's key order.
type renderer struct {
	style
	eol string
	// quoteBlocks writes text of several lines in quotes, not as a block scalar.
	quoteBlocks bool
	// reuse may supply the lines of an item.
	reuse func(item any, column int) (string, bool)
}

// block writes the entries of a collection, and nothing for any other value.
func (r renderer) block(value any, like *yaml.Node, column int) string {
	var out strings.Builder
	switch value := value.(type) {
	case map[string]any:
		for _, f := range orderFields(value, like) {
			out.WriteString(r.field(f.key, value[f.key], f.like, column))
		}
	case []any:
		for i, itemLike := range likeItems(value, like) {
			out.WriteString(r.item(value[i], itemLike, column))
		}
	}
	return out.String()
}

// document writes a whole document, in which an empty collection cannot be left unwritten.
func (r renderer) document(value any, like *yaml.Node) string {
	if text := r.block(value, like, 0); text != "" {
		return text
	}
	return flowText(value, like) + r.eol
}

func (r renderer) field(key string, value any, like *yaml.Node, column int) string {
	key = scalarText(key, nil, false)
	if len(key) > longestKey {
		key = "? " + key + r.eol + spaces(column)
	}
	return spaces(column) + key + ":" + r.value(value, like, column, false)
}

func (r renderer) item(value any, like *yaml.Node, column int) string {
	if r.reuse != nil {
		if text, ok := r.reuse(value, column); ok {
			return text
		}
	}
	return spaces(column) + "-" + r.value(value, like, column, true)
}

// value writes what follows the colon or the dash of an entry at column.
func (r renderer) value(value any, like *yaml.Node, column int, afterDash bool) string {
	inner := column + r.indent
	if afterDash {
		inner = column + r.dashWidth
	} else if _, isList := value.([]any); isList {
		inner = column + r.listIndent
	}
	switch value := value.(type) {
	case map[string]any, []any:
		switch text := r.block(value, like, inner); {
		case text == "":
			return " " + flowText(value, nil) + r.eol
		case afterDash:
			return spaces(r.dashWidth-1) + strings.TrimLeft(text, " ")
		default:
			return r.eol + text
		}
	case string:
		if !r.quoteBlocks && fitsBlockScalar(value) {
			return strings.ReplaceAll(blockScalar(value, inner), "\n", r.eol)
		}
	}
	return " " + scalarText(value, like, false) + r.eol
}

type field struct {
	key  string
	like *yaml.Node
}

// orderFields gives the keys that like has in its order, then name, then the rest sorted.
func orderFields(mapping map[string]any, like *yaml.Node) []field {
	var fields []field
	rest := maps.Clone(mapping)
	take := func(key string, like *yaml.Node) {
		if _, ok := rest[key]; ok {
			fields = append(fields, field{key, like})
			delete(rest, key)
		}
	}
	if like != nil && like.Kind == yaml.MappingNode {
		for pair := range slices.Chunk(like.Content, 2) {
			take(pair[0].Value, pair[1])
		}
	}
	take("name", nil)
	for _, key := range slices.Sorted(maps.Keys(rest)) {
		take(key, nil)
	}
	return fields
}

// likeItems gives each item the node of like that it continues, or nil.
func likeItems(items []any, like *yaml.Node) []*yaml.Node {
	likes := make([]*yaml.Node, len(items))
	if like == nil || like.Kind != yaml.SequenceNode {
		return likes
	}
	old, _ := oldValue(like).([]any)
	for i, index := range matchItems(old, items) {
		if index != fresh {
			likes[i] = like.Content[index]
		}
	}
	return likes
}

// flowText writes a value on one line.
func flowText(value any, like *yaml.Node) string {
	var parts []string
	switch value := value.(type) {
	case map[string]any:
		for _, f := range orderFields(value, like) {
			parts = append(parts, flowField(f.key, value[f.key], f.like))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	case []any:
		for i, itemLike := range likeItems(value, like) {
			parts = append(parts, flowText(value[i], itemLike))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	default:
		return scalarText(value, like, true)
	}
}

func flowField(key string, value any, like *yaml.Node) string {
	return scalarText(key, nil, true) + ": " + flowText(value, like)
}
