package splice

import "strings"

// lines is the text of a document. It ends with a line break, and its methods take and return byte offsets.
type lines string

func (t lines) cut(from, to int) string { return string(t[from:to]) }

// An edit replaces the text between two offsets.
type edit struct {
	from, to int
	text     string
}

// edited returns a part of the text, with an edit made inside it.
func (t lines) edited(from, to int, e edit) string {
	return t.cut(from, e.from) + e.text + t.cut(e.to, to)
}

func (t lines) lineStart(at int) int {
	return strings.LastIndexByte(string(t[:at]), '\n') + 1
}

func (t lines) column(at int) int { return at - t.lineStart(at) }

func (t lines) nextLine(at int) int {
	if i := strings.IndexByte(string(t[at:]), '\n'); i >= 0 {
		return at + i + 1
	}
	return len(t)
}

// lineEnd is where the line's break starts.
func (t lines) lineEnd(at int) int {
	return at + len(strings.TrimRight(t.cut(at, t.nextLine(at)), "\r\n"))
}

func (t lines) startsLine(at int) bool {
	return strings.TrimLeft(t.cut(t.lineStart(at), at), " \t") == ""
}

// commentColumn is the indentation of the line that starts here, or -1 unless it is only a comment.
func (t lines) commentColumn(lineStart int) int {
	rest := strings.TrimLeft(string(t[lineStart:]), " \t")
	if !strings.HasPrefix(rest, "#") {
		return -1
	}
	return len(t) - len(rest) - lineStart
}

// commentsAbove is where the comment lines directly above an entry start, looking no further up than limit.
func (t lines) commentsAbove(at, limit int) int {
	at = t.lineStart(at)
	for at > limit && t.commentColumn(t.lineStart(at-1)) >= 0 {
		at = t.lineStart(at - 1)
	}
	return at
}

// entryEnd is the line after an entry of a block, and after the comments that are indented under it.
func (t lines) entryEnd(e entry) int {
	end := t.nextLine(e.value.end)
	for t.commentColumn(end) > t.column(e.start) {
		end = t.nextLine(end)
	}
	return end
}

func spaces(count int) string { return strings.Repeat(" ", count) }

// shift moves whole lines to the right, or to the left as far as their indentation allows.
func shift(text string, by int) string {
	var out strings.Builder
	for line := range strings.Lines(text) {
		if content := strings.TrimLeft(line, " "); strings.TrimRight(line, "\r\n") != "" {
			line = spaces(max(len(line)-len(content)+by, 0)) + content
		}
		out.WriteString(line)
	}
	return out.String()
}
