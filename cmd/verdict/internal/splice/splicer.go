package splice

import (
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/operator-verdict/verdict/internal/yamldoc"
)

// A splicer writes a document from top to bottom, and copies the old text wherever that still holds.
type splicer struct {
	text   lines
	render renderer
	// anchors has the value of each anchor written so far. An alias stays only if that is the value
	// it must have, so a change under an anchor never reaches the anchor's other users.
	anchors map[string]any
	// departed has the containers that have left their list in the pod spec at hand, by identity.
	departed map[string]blockEntry
}

func newSplicer(text lines, render renderer) *splicer {
	s := &splicer{text: text, render: render, anchors: map[string]any{}}
	s.render.reuse = s.movedItem
	return s
}

func (s *splicer) root(root *span, want any) string {
	if root.isBlock() {
		return s.text.edited(0, len(s.text), s.block(root, s.text.lineStart(root.entries[0].start), want))
	}
	return s.text.edited(0, len(s.text), edit{root.start, root.end, s.inline(root, want)})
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
	value, _ := yamldoc.Value(resolved(written))
	return value
}

var lineComment = regexp.MustCompile(`[ \t]+#.*`)

// A blockEntry is an entry of a collection in block style, with the lines that belong to it.
type blockEntry struct {
	entry
	// gap is the blank lines, and the comments set off by them, that come before the entry's own comments.
	gap, comments string
	column, end   int
}

// divide shares a block's lines among its entries. Comments above limit are not the first entry's.
func (s *splicer) divide(block *span, limit int) []blockEntry {
	all := make([]blockEntry, len(block.entries))
	for i, e := range block.entries {
		top := s.text.commentsAbove(e.start, limit)
		all[i] = blockEntry{entry: e, column: s.text.column(e.start), end: s.text.entryEnd(e)}
		all[i].comments = s.text.cut(top, s.text.lineStart(e.start))
		if i > 0 && limit < top {
			all[i].gap = s.text.cut(limit, top)
		}
		limit = all[i].end
	}
	return all
}

// block rewrites a mapping or a list in block style.
func (s *splicer) block(old *span, limit int, want any) edit {
	s.noteAnchor(old, want)
	entries := s.divide(old, limit)
	first := entries[0]
	outer := s.departed
	defer func() { s.departed = outer }()
	if mapping, ok := want.(map[string]any); ok {
		s.departed = s.departures(old, mapping)
	}
	text := s.rewriteEntries(entries, s.plan(old, want))
	end := entries[len(entries)-1].end
	if !s.text.startsLine(first.start) {
		// The first entry shares its line with the dash of the item that it is in.
		return edit{first.start, end, strings.TrimLeft(text, whitespace)}
	}
	return edit{s.text.lineStart(first.start) - len(first.comments), end, text}
}

func (s *splicer) rewriteEntries(entries []blockEntry, steps []step) string {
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
			out.WriteString(e.gap + s.rewriteEntry(e, step.want) + orphans(entries, kept, step.old+1))
		case entries[0].key != nil:
			out.WriteString(s.render.field(step.key, step.want, step.like, column))
		default:
			out.WriteString(s.render.item(step.want, nil, column))
		}
	}
	return out.String()
}

// orphans returns the free-standing comments above a run of removed entries. They stay, since such a comment
// is a heading for more than the entry under it.
func orphans(entries []blockEntry, kept []bool, from int) string {
	var out strings.Builder
	for i := from; i < len(entries) && !kept[i]; i++ {
		if strings.Contains(entries[i].gap, "#") {
			out.WriteString(entries[i].gap)
		}
	}
	return out.String()
}

// rewriteEntry returns the whole lines of an entry with its value changed to want.
func (s *splicer) rewriteEntry(e blockEntry, want any) string {
	old := e.value
	change := edit{from: e.end, to: e.end}
	switch {
	case s.keeps(old, want):
		s.noteAnchor(old, want)
	case !editable(old, want):
		change = edit{e.indicator, s.text.nextLine(old.end), s.replacement(e, want)}
	case old.isBlock():
		change = s.block(old, s.text.nextLine(e.indicator), want)
	default:
		change = edit{old.start, old.end, s.inline(old, want)}
	}
	return e.comments + spaces(e.column) + s.text.edited(e.start, e.end, change)
}

// replacement writes a value anew, and keeps the comment on its line.
func (s *splicer) replacement(e blockEntry, want any) string {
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

// departures finds the containers that leave their list in a pod spec, since they may turn up in the other.
func (s *splicer) departures(spec *span, want map[string]any) map[string]blockEntry {
	departed := map[string]blockEntry{}
	for _, e := range spec.entries {
		key := e.key.node.Value
		list := e.value
		if key != "containers" && key != "initContainers" || !list.isBlock() || list.node.Kind != yaml.SequenceNode {
			continue
		}
		items, _ := want[key].([]any)
		staying := map[string]bool{"": true}
		for _, item := range items {
			staying[nameOf(item)] = true
		}
		for _, item := range s.divide(list, s.text.nextLine(e.indicator)) {
			if name := nameOf(oldValue(item.value.node)); !staying[name] {
				departed[name] = item
			}
		}
	}
	return departed
}

// movedItem writes a container with the comments and key order that it had in the other list.
func (s *splicer) movedItem(want any, column int) (string, bool) {
	name := nameOf(want)
	item, ok := s.departed[name]
	if !ok {
		return "", false
	}
	delete(s.departed, name)
	return shift(s.rewriteEntry(item, want), column-item.column), true
}

// padding is the whitespace and comments around an entry in brackets, without the comma.
type padding struct {
	// after is the rest of the entry's line, if nothing else follows on it.
	before, after string
}

// flow rewrites a mapping or a list in brackets.
func (s *splicer) flow(old *span, want any) string {
	pads, closing, lastComma := s.paddings(old)
	lastStart := old.entries[len(old.entries)-1].start
	newLine := s.render.eol + spaces(s.text.column(lastStart))
	usual := padding{before: " "}
	if s.text.startsLine(lastStart) {
		usual.before = newLine
	}
	var out strings.Builder
	out.WriteString(s.text.cut(old.body, old.entries[0].start))
	var pad padding
	for i, step := range s.plan(old, want) {
		previous := pad
		pad = usual
		if step.old != fresh {
			pad.after = pads[step.old].after
		}
		if step.old > 0 {
			pad.before = pads[step.old].before
		}
		if i > 0 {
			punctuate(&out, ","+join(previous.after, pad.before, newLine))
		}
		out.WriteString(s.flowEntry(old, step))
	}
	if lastComma {
		punctuate(&out, ",")
	}
	punctuate(&out, join(pad.after, closing, newLine))
	return out.String()
}

// punctuate keeps a space after the colon of a key without a value, or the colon would be part of the key.
func punctuate(out *strings.Builder, text string) {
	if strings.HasSuffix(out.String(), ":") && strings.TrimLeft(text, whitespace) == text {
		out.WriteString(" ")
	}
	out.WriteString(text)
}

// join keeps a comment at the end of one entry from running into the next.
func join(after, before, newLine string) string {
	if strings.Contains(after, "#") && !strings.Contains(before, "\n") {
		return after + newLine + strings.TrimLeft(before, " \t")
	}
	return after + before
}

// paddings also returns what leads up to the closing bracket, with it, and whether the last entry has a comma.
func (s *splicer) paddings(old *span) (pads []padding, closing string, lastComma bool) {
	pads = make([]padding, len(old.entries))
	for i, e := range old.entries {
		next := old.end
		if i+1 < len(old.entries) {
			next = old.entries[i+1].start
		}
		between := s.text.cut(e.value.end, next)
		c := cursor{text: lines(between)}
		lastComma = c.accept(",")
		if lastComma {
			between = between[:c.at-1] + between[c.at:]
		}
		lineEnd := max(strings.IndexAny(between, "\r\n"), 0)
		pads[i] = padding{before: closing, after: between[:lineEnd]}
		closing = between[lineEnd:]
	}
	return pads, closing, lastComma
}

func (s *splicer) flowEntry(old *span, step step) string {
	if step.old == fresh {
		if old.node.Kind == yaml.MappingNode {
			return flowField(step.key, step.want, step.like)
		}
		return flowText(step.want, nil)
	}
	e := old.entries[step.old]
	head := s.text.cut(e.start, e.value.start)
	text := s.inline(e.value, step.want)
	if e.key != nil && e.value.start == e.indicator && text != s.text.cut(e.value.start, e.value.end) {
		// The key had no value, as in {a}, or no space after its colon.
		head = s.text.cut(e.start, e.key.end) + ": "
	}
	return head + text
}

// A step is one entry of a collection as it is to be written.
type step struct {
	// old is the index of the entry that it continues, or fresh.
	old  int
	want any
	// key and like are for a fresh entry of a mapping. like is the value that a merge key gave it.
	key  string
	like *yaml.Node
}

func (s *splicer) plan(old *span, want any) []step {
	if mapping, ok := want.(map[string]any); ok {
		return s.planMapping(old, mapping)
	}
	items, _ := want.([]any)
	oldItems, _ := oldValue(old.node).([]any)
	steps := make([]step, len(items))
	for i, index := range matchItems(oldItems, items) {
		steps[i] = step{old: index, want: items[i]}
	}
	return steps
}

// planMapping puts new keys last, where they override a merge key for every reader.
func (s *splicer) planMapping(old *span, want map[string]any) []step {
	var steps []step
	remaining := maps.Clone(want)
	for i, e := range old.entries {
		key := resolved(e.key.node)
		if !yamldoc.IsMergeKey(key) {
			if value, kept := want[key.Value]; kept {
				steps = append(steps, step{old: i, want: value})
				delete(remaining, key.Value)
			}
		} else if sources := s.current(e.value.node); keepsMerge(old, want, remaining, sources) {
			steps = append(steps, step{old: i, want: sources})
			inherited := inheritedFrom(sources)
			maps.DeleteFunc(remaining, func(key string, value any) bool {
				given, ok := inherited[key]
				return ok && reflect.DeepEqual(given, value)
			})
		}
	}
	for _, f := range orderFields(remaining, resolved(old.node)) {
		steps = append(steps, step{old: fresh, want: want[f.key], key: f.key, like: f.like})
	}
	return steps
}

// current is what the value of a merge key stands for, now that its anchors may have changed.
func (s *splicer) current(node *yaml.Node) any {
	if value, written := s.anchors[node.Value]; written && node.Kind == yaml.AliasNode {
		if _, isMapping := value.(map[string]any); isMapping {
			return value
		}
	}
	if node.Kind != yaml.SequenceNode {
		return oldValue(node)
	}
	sources := make([]any, len(node.Content))
	for i, source := range node.Content {
		sources[i] = s.current(source)
	}
	return sources
}

func inheritedFrom(sources any) map[string]any {
	inherited := map[string]any{}
	switch sources := sources.(type) {
	case map[string]any:
		return sources
	case []any:
		for _, source := range slices.Backward(sources) {
			maps.Copy(inherited, inheritedFrom(source))
		}
	}
	return inherited
}

// keepsMerge says no when the merge key would bring in a key that the mapping must not have. It also says
// no when, in a changed mapping, it contradicts a key above it, since kubectl then lets the merge win.
func keepsMerge(old *span, want, remaining map[string]any, sources any) bool {
	contradicts := false
	for key, value := range inheritedFrom(sources) {
		wanted, ok := want[key]
		if !ok {
			return false
		}
		_, below := remaining[key]
		contradicts = contradicts || !below && !reflect.DeepEqual(value, wanted)
	}
	return !contradicts || reflect.DeepEqual(oldValue(old.node), any(want)) && !sourcesChanged(old, sources)
}

func sourcesChanged(old *span, sources any) bool {
	return slices.ContainsFunc(old.entries, func(e entry) bool {
		return yamldoc.IsMergeKey(e.key.node) && !reflect.DeepEqual(oldValue(e.value.node), sources)
	})
}
