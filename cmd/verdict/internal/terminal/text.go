// Package terminal writes the output of the commands. It words decisions the same way in each, and keeps
// text from objects and callers from acting on a terminal or passing for a line of output.
package terminal

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

func isUnsafe(r rune) bool { return r == utf8.RuneError || !unicode.IsGraphic(r) }

// Text returns one line, with control and formatting characters spelt out as Go does.
func Text(text string) string {
	if !strings.ContainsFunc(text, isUnsafe) {
		return text
	}
	var b strings.Builder
	for _, r := range text {
		if isUnsafe(r) {
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

// Count is like "1 node" or "2 nodes".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return strconv.Itoa(n) + " " + noun + "s"
}

// List is like "a, b and c". It takes two words or more.
func List(words []string) string {
	last := len(words) - 1
	return strings.Join(words[:last], ", ") + " and " + words[last]
}
