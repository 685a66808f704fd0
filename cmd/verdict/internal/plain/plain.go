// Package plain keeps text from objects and callers from acting on a terminal or
// passing for a line of output.
package plain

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

func unsafe(r rune) bool { return r == utf8.RuneError || !unicode.IsGraphic(r) }

// Text returns one line, with control and formatting characters spelt out as Go does.
func Text(text string) string {
	if !strings.ContainsFunc(text, unsafe) {
		return text
	}
	var b strings.Builder
	for _, r := range text {
		if unsafe(r) {
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

// JSON returns a writer for encoded JSON that also escapes what JSON allows and a
// terminal obeys, such as U+009B. Each Write must hold whole characters.
func JSON(w io.Writer) io.Writer { return jsonWriter{w} }

// Indent is one level of the JSON that the commands print.
const Indent = "  "

// NewJSONEncoder writes indented JSON through JSON. Each line but a value's first starts with prefix.
func NewJSONEncoder(w io.Writer, prefix string) *json.Encoder {
	encoder := json.NewEncoder(JSON(w))
	encoder.SetIndent(prefix, Indent)
	encoder.SetEscapeHTML(false)
	return encoder
}

type jsonWriter struct{ io.Writer }

func (w jsonWriter) Write(encoded []byte) (int, error) {
	// Below DEL, the encoder has escaped all that is not its own layout.
	escape := func(r rune) bool { return r >= 0x7f && unsafe(r) }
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

// Count is like "1 node" or "2 nodes".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return strconv.Itoa(n) + " " + noun + "s"
}

// Errors returns the errors that were joined into one, so that each can have its own line.
func Errors(err error) []error {
	joined, ok := err.(interface{ Unwrap() []error })
	if !ok {
		if err == nil {
			return nil
		}
		return []error{err}
	}
	var all []error
	for _, part := range joined.Unwrap() {
		all = append(all, Errors(part)...)
	}
	return all
}
