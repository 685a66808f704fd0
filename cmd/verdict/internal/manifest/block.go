package manifest

import (
	"regexp"
	"strings"
)

var lineComment = regexp.MustCompile(`[ \t]+#.*`)

// A placed is an entry of a block with the lines that belong to it.
type placed struct {
	entry
	// gap is the blank lines, and the comments set off by them, that come before the entry's own comments.
	gap, comments string
	column, end   int
}

// place divides a block's lines among its entries. Comments above limit are not the first entry's.
func (s *splicer) place(block *span, limit int) []placed {
	all := make([]placed, len(block.entries))
	for i, e := range block.entries {
		top := s.text.commentsAbove(e.start, limit)
		all[i] = placed{entry: e, column: s.text.column(e.start), end: s.text.entryEnd(e)}
		all[i].comments = s.text.cut(top, s.text.lineStart(e.start))
		if i > 0 && limit < top {
			all[i].gap = s.text.cut(limit, top)
		}
		limit = all[i].end
	}
	return all
}

// block rewrites a mapping or a list in block style, and says which part of the old text that replaces.
func (s *splicer) block(old *span, limit int, want any) (from, to int, text string) {
	s.noteAnchor(old, want)
	entries := s.place(old, limit)
	first := entries[0]
	outer := s.departed
	defer func() { s.departed = outer }()
	if mapping, ok := want.(map[string]any); ok {
		s.departed = s.departures(old, mapping)
	}
	text, to = s.blockEntries(entries, s.plan(old, want)), entries[len(entries)-1].end
	if !s.text.startsLine(first.start) {
		// The first entry shares its line with the dash of the item that it is in.
		return first.start, to, strings.TrimLeft(text, whitespace)
	}
	return s.text.lineStart(first.start) - len(first.comments), to, text
}

func (s *splicer) blockEntries(entries []placed, steps []step) string {
	kept := make([]bool, len(entries))
	for _, step := range steps {
		if step.old != fresh {
			kept[step.old] = true
		}
	}
	var out strings.Builder
	out.WriteString(orphans(entries, kept, 0))
	for _, step := range steps {
		switch column := entries[0].column; {
		case step.old != fresh:
			e := entries[step.old]
			out.WriteString(e.gap + s.blockEntry(e, step.want) + orphans(entries, kept, step.old+1))
		case entries[0].key != nil:
			out.WriteString(s.render.field(step.key, step.want, step.like, column))
		default:
			out.WriteString(s.render.item(step.want, nil, column))
		}
	}
	return out.String()
}

// orphans are the free-standing comments above removed entries, which were not about those alone.
func orphans(entries []placed, kept []bool, from int) string {
	var out strings.Builder
	for i := from; i < len(entries) && !kept[i]; i++ {
		if strings.Contains(entries[i].gap, "#") {
			out.WriteString(entries[i].gap)
		}
	}
	return out.String()
}

// blockEntry returns the whole lines of an entry with its value changed to want.
func (s *splicer) blockEntry(e placed, want any) string {
	old := e.value
	from, to, text := e.end, e.end, ""
	switch {
	case s.keeps(old, want):
		s.noteAnchor(old, want)
	case !editable(old, want):
		from, to, text = e.indicator, s.text.nextLine(old.end), s.replacement(e, want)
	case old.isBlock():
		from, to, text = s.block(old, s.text.nextLine(e.indicator), want)
	default:
		from, to, text = old.start, old.end, s.inline(old, want)
	}
	return e.comments + spaces(e.column) + s.text.cut(e.start, from) + text + s.text.cut(to, e.end)
}

// replacement writes a value anew, and keeps the comment on its line.
func (s *splicer) replacement(e placed, want any) string {
	old := e.value
	from := old.end
	if old.isBlock() || old.node.Style&blockStyles != 0 {
		from = e.indicator
	}
	line := s.text.cut(from, s.text.lineEnd(from))
	if old.isBlock() && !s.text.startsLine(old.entries[0].start) {
		line = "" // The line holds the old value, where a # need not start a comment.
	}
	text := s.render.value(want, resolved(old.node), e.column, e.key == nil)
	return strings.Replace(text, s.render.eol, lineComment.FindString(line)+s.render.eol, 1)
}
