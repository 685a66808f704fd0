package terminal

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"unicode/utf16"
	"unicode/utf8"
)

// JSON returns a writer for encoded JSON that also escapes what JSON allows and a
// terminal obeys, such as U+009B. Each Write must hold whole characters.
func JSON(w io.Writer) io.Writer { return jsonWriter{w} }

// indent is one level of the JSON that the commands print.
const indent = "  "

// NewJSONEncoder writes indented JSON through JSON. Each line but a value's first starts with prefix.
func NewJSONEncoder(w io.Writer, prefix string) *json.Encoder {
	encoder := json.NewEncoder(JSON(w))
	encoder.SetIndent(prefix, indent)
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

// WriteJSONList writes a list that is the value of a top-level key. It keeps the JSON
// of only one item in memory. The caller's Flush reports a failure to write.
func WriteJSONList[T, Form any](out *bufio.Writer, items []T, form func(T) (Form, error)) error {
	var item bytes.Buffer
	encoder := NewJSONEncoder(&item, indent+indent)
	before := "["
	for _, next := range items {
		item.Reset()
		item.WriteString(before + "\n" + indent + indent)
		value, err := form(next)
		if err == nil {
			err = encoder.Encode(value)
		}
		if err != nil {
			return err
		}
		_, _ = out.Write(bytes.TrimSuffix(item.Bytes(), []byte("\n")))
		before = ","
	}
	end := "\n" + indent + "]"
	if len(items) == 0 {
		end = "[]"
	}
	_, _ = out.WriteString(end)
	return nil
}
