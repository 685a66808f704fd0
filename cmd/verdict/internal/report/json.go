package report

import (
	"bufio"
	"bytes"
	"io"

	"github.com/operator-verdict/verdict/cmd/verdict/internal/plain"
)

const indent = plain.Indent

// WriteJSON writes a value indented, and safe for a terminal.
func WriteJSON[T any](w io.Writer, value T) error { return plain.NewJSONEncoder(w, "").Encode(value) }

// WriteJSONList writes a list as WriteJSON would under a key at the top, and holds the
// form of only one item at a time. The caller's Flush reports a failure to write.
func WriteJSONList[T, Form any](out *bufio.Writer, items []T, form func(T) (Form, error)) error {
	var item bytes.Buffer
	encoder, before := plain.NewJSONEncoder(&item, indent+indent), "["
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
