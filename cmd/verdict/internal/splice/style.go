package splice

import (
	"maps"
	"slices"

	"go.yaml.in/yaml/v3"
)

// A style is how a document indents, in columns.
type style struct {
	// indent and listIndent run from a key to the keys, or the dashes, under it.
	indent, listIndent int
	// dashWidth runs from a dash to the item's content.
	dashWidth int
}

var kubectlStyle = style{indent: 2, listIndent: 0, dashWidth: 2}

// styleOf goes by the majority, since files that were edited by hand mix styles.
func styleOf(root *span, text lines) style {
	indents := votes{}
	listIndents := votes{}
	dashWidths := votes{}
	var visit func(*span)
	visit = func(parent *span) {
		for _, e := range parent.entries {
			if !e.value.isBlock() {
				continue
			}
			first := e.value.entries[0].start
			switch distance := text.column(first) - text.column(e.start); {
			case e.key != nil && e.value.node.Kind == yaml.SequenceNode:
				listIndents[max(distance, 0)]++
			case e.key != nil:
				indents[max(distance, 1)]++
			case !text.startsLine(first):
				dashWidths[max(distance, 2)]++
			}
			visit(e.value)
		}
	}
	visit(root)
	return style{
		indent:     indents.winner(kubectlStyle.indent),
		listIndent: listIndents.winner(kubectlStyle.listIndent),
		dashWidth:  dashWidths.winner(kubectlStyle.dashWidth),
	}
}

type votes map[int]int

func (v votes) winner(fallback int) int {
	for _, width := range slices.Sorted(maps.Keys(v)) {
		if v[width] > v[fallback] {
			fallback = width
		}
	}
	return fallback
}
