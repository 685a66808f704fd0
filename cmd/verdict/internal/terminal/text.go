// Package terminal writes the output of the commands. It words decisions the same way in each, and keeps
// text from objects and callers from acting on a terminal or passing for a line of output.
package terminal

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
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

// JSON returns a writer for encoded JSON that also escapes what JSON allows and a
// terminal obeys, such as U+009B. Each Write must hold whole characters.
func JSON(w io.Writer) io.Writer { return jsonWriter{w} }

// NewJSONEncoder writes indented JSON through JSON.
func NewJSONEncoder(w io.Writer) *json.Encoder {
	encoder := json.NewEncoder(JSON(w))
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder
}

type jsonWriter struct{ io.Writer }

func (w jsonWriter) Write(encoded []byte) (int, error) {
	// Below DEL, the encoder has escaped all that is not its own layout.
	escape := func(r rune) bool { return r >= 0x7f && isUnsafe(r) }
	if !bytes.ContainsFunc(encoded, escape) {
		return w.Writer.Write(encoded)
	}
	var out []byte
	for _, r := range string(encoded) {
		if !escape(r) {
			out = utf8.AppendRune(out, r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			out = fmt.Appendf(out, `\u%04x`, unit)
		}
	}
	_, err := w.Writer.Write(out)
	return len(encoded), err
}
