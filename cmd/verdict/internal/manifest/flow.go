package manifest

import (
	"strings"

	"go.yaml.in/yaml/v3"
)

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
	steps, pad := s.plan(old, want), padding{}
	for i, step := range steps {
		previous := pad
		if pad = usual; step.old != fresh {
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
		if lastComma = c.accept(","); lastComma {
			between = between[:c.at-1] + between[c.at:]
		}
		lineEnd := max(strings.IndexAny(between, "\r\n"), 0)
		pads[i].before, pads[i].after, closing = closing, between[:lineEnd], between[lineEnd:]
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
	head, text := s.text.cut(e.start, e.value.start), s.inline(e.value, step.want)
	if e.key != nil && e.value.start == e.indicator && text != s.text.cut(e.value.start, e.value.end) {
		// The key had no value, as in {a}, or no space after its colon.
		head = s.text.cut(e.start, e.key.end) + ": "
	}
	return head + text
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
