package manifest

import (
	"iter"
	"reflect"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/operator-verdict/verdict/internal/yamldoc"
)

// rewritings yields texts for a changed document, from the one that keeps the most to the one that keeps
// only the key order. None is trusted before it has been read back.
func rewritings(doc yamldoc.Document, text, eol string, want any) iter.Seq[string] {
	return func(yield func(string) bool) {
		if doc.JSON {
			yield(renderer{style: kubectlStyle, eol: eol}.document(want, doc.Root))
			return
		}
		whole, unended := lines(text), !strings.HasSuffix(text, "\n")
		if unended {
			whole += lines(eol)
		}
		for spliced := range splicings(doc.Written, whole, eol, want) {
			if unended && !yield(strings.TrimSuffix(spliced, eol)) || !yield(spliced) {
				return
			}
		}
		header := whole.cut(0, whole.lineStart((&cursor{text: whole}).skipBlanks()))
		if header == "" && doc.Start > 0 {
			header = eol
		}
		yield(header + renderer{style: kubectlStyle, eol: eol}.document(want, doc.Root))
	}
}

func splicings(root *yaml.Node, text lines, eol string, want any) iter.Seq[string] {
	return func(yield func(string) bool) {
		try := func(root *yaml.Node, quoteBlocks bool) bool {
			located, ok := locate(root, text)
			return !ok || yield(newSplicer(text, renderer{style: styleOf(located, text), eol: eol, quoteBlocks: quoteBlocks}).root(located, want))
		}
		if !try(root, false) {
			return
		}
		// A block scalar that ended the file without a line break means something else with one.
		for doc := range yamldoc.Parse([]byte(text)) {
			if doc.Err == nil && !try(doc.Written, false) {
				return
			}
		}
		// A block scalar may swallow the comments or blank lines that an edit has put after it.
		try(root, true)
	}
}

// A splicer writes a document from top to bottom, and copies the old text wherever that still holds.
type splicer struct {
	text   lines
	render renderer
	// anchors has the value of each anchor written so far. An alias stays only if that is the value
	// it must have, so a change under an anchor never reaches the anchor's other users.
	anchors map[string]any
	// departed has the containers that have left their list in the pod spec at hand, by identity.
	departed map[string]placed
}

func newSplicer(text lines, render renderer) *splicer {
	s := &splicer{text: text, render: render, anchors: map[string]any{}}
	s.render.reuse = s.movedItem
	return s
}

func (s *splicer) root(root *span, want any) string {
	from, to, text := root.start, root.end, ""
	if root.isBlock() {
		from, to, text = s.block(root, s.text.lineStart(root.entries[0].start), want)
	} else {
		text = s.inline(root, want)
	}
	return s.text.cut(0, from) + text + s.text.cut(to, len(s.text))
}

// keeps says whether a node's text can be copied as it is.
func (s *splicer) keeps(old *span, want any) bool {
	if old.node.Kind == yaml.AliasNode {
		current, written := s.anchors[old.node.Value]
		return written && reflect.DeepEqual(current, want)
	}
	if old.linked || s.render.quoteBlocks && (old.isBlock() || old.node.Style&blockStyles != 0) {
		return false
	}
	return reflect.DeepEqual(oldValue(old.node), want)
}

// editable says whether a collection can be changed entry by entry, and need not be written anew.
func editable(old *span, want any) bool {
	if len(old.entries) == 0 || !old.isBlock() && !old.bracketed {
		return false
	}
	switch want := want.(type) {
	case map[string]any:
		return old.node.Kind == yaml.MappingNode && len(want) > 0
	case []any:
		return old.node.Kind == yaml.SequenceNode && len(want) > 0
	default:
		return false
	}
}

func (s *splicer) noteAnchor(old *span, value any) {
	if old.node.Anchor != "" {
		s.anchors[old.node.Anchor] = value
	}
}

// inline rewrites a value that may not become a block.
func (s *splicer) inline(old *span, want any) string {
	switch {
	case s.keeps(old, want):
		s.noteAnchor(old, want)
		return s.text.cut(old.start, old.end)
	case editable(old, want):
		s.noteAnchor(old, want)
		return s.text.cut(old.start, old.body) + s.flow(old, want)
	default:
		return flowText(want, resolved(old.node))
	}
}

// resolved cannot fail on a part of a document that was resolved as a whole.
func resolved(written *yaml.Node) *yaml.Node {
	node, _ := yamldoc.Resolve(written)
	return node
}

// oldValue can fail only on a merged value that is overridden, and so is never compared.
func oldValue(written *yaml.Node) any {
	value, _ := valueOf(resolved(written))
	return value
}
