package policy

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/operator-verdict/verdict/internal/fault"
	"github.com/operator-verdict/verdict/internal/suggest"
)

// reader takes typed values out of YAML nodes, and collects every mistake with its line.
type reader struct {
	file     string
	mistakes []mistake
}

type mistake struct {
	line int
	text string
}

type fields map[string]*yaml.Node

func (r *reader) failf(at *yaml.Node, path, format string, args ...any) {
	const longest = 400
	text := fault.Clip(fmt.Sprintf(format, args...), longest)
	if path != "" {
		text = path + ": " + text
	}
	r.mistakes = append(r.mistakes, mistake{at.Line, text})
}

func (r *reader) err() error {
	const most = 20
	slices.SortStableFunc(r.mistakes, func(a, b mistake) int { return cmp.Compare(a.line, b.line) })
	var all []error
	for _, m := range r.mistakes[:min(len(r.mistakes), most)] {
		all = append(all, fmt.Errorf("%s: line %d: %s", r.file, m.line, m.text))
	}
	if more := len(r.mistakes) - most; more > 0 {
		all = append(all, fmt.Errorf("%s: and %d more mistakes", r.file, more))
	}
	return errors.Join(all...)
}

// absent is also true of a key with nothing under it, as when all below it is commented out.
func absent(node *yaml.Node) bool { return node == nil || node.ShortTag() == "!!null" }

func join(path, key string) string { return strings.TrimPrefix(path+"."+key, ".") }

func (r *reader) is(node *yaml.Node, kind yaml.Kind, path, what string) bool {
	if absent(node) {
		return false
	}
	if node.Kind != kind {
		r.failf(node, path, "must be %s", what)
	}
	return node.Kind == kind
}

func (r *reader) mapping(node *yaml.Node, path string, known []string) fields {
	found := fields{}
	if !r.is(node, yaml.MappingNode, path, "a mapping of keys to values") {
		return found
	}
	for i := 0; i+1 < len(node.Content); i += 2 {
		key := node.Content[i]
		switch hint := suggest.Hint(key.Value, known); {
		case slices.Contains(known, key.Value):
			found[key.Value] = node.Content[i+1]
		case ownerOf(key.Value) != "" && slices.Contains(known, ownerOf(key.Value)):
			r.failf(key, path, "unknown key %q; indent it under %s", key.Value, ownerOf(key.Value))
		case len(known) == 0:
			r.failf(key, path, "unknown key %q; this decision has no settings", key.Value)
		default:
			r.failf(key, path, "unknown key %q%s", key.Value, cmp.Or(hint, "; the keys here are "+strings.Join(known, ", ")))
		}
	}
	return found
}

func (r *reader) sequence(node *yaml.Node, path string) []*yaml.Node {
	if !r.is(node, yaml.SequenceNode, path, "a list") {
		return nil
	}
	return node.Content
}

// text refuses what YAML reads as a number or a boolean. Tools that pass the file
// on, Helm for one, would turn an unquoted 1.30 into 1.3.
func (r *reader) text(node *yaml.Node, path string) string {
	switch tag := node.ShortTag(); {
	case node.Kind != yaml.ScalarNode || tag == "!!null":
		r.failf(node, path, "must be a string")
	case tag != "!!str" && tag != "!!timestamp":
		r.failf(node, path, "must be a string; write it in quotes, as %q", node.Value)
	}
	return node.Value
}

func (r *reader) texts(node *yaml.Node, path string) []string {
	var list []string
	for i, item := range r.sequence(node, path) {
		list = append(list, r.text(item, fmt.Sprintf("%s[%d]", path, i)))
	}
	return list
}

func (r *reader) pairs(node *yaml.Node, path string) map[string]string {
	pairs := map[string]string{}
	if r.is(node, yaml.MappingNode, path, "a mapping of keys to strings") {
		for i := 0; i+1 < len(node.Content); i += 2 {
			key := node.Content[i].Value
			pairs[key] = r.text(node.Content[i+1], path+"["+strconv.Quote(key)+"]")
		}
	}
	return pairs
}
