package yamldoc

import (
	"bytes"
	"encoding/json"
	"errors"
	"regexp"
	"strings"
)

var jsonOpening = regexp.MustCompile(`^[\[\s]*(\{\s*["}]|\[\s*["\]\d])`)

func opens(c byte) bool { return c == '{' || c == '[' }

// measureJSON returns the length of the value that text starts with, or the offset of its mistake.
func measureJSON(text []byte) (int, error) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	err := decoder.Decode(&discard{})
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return max(int(syntax.Offset)-1, 0), err
	}
	if err != nil {
		return len(bytes.TrimRight(text, " \t\r\n")), err
	}
	return int(decoder.InputOffset()), nil
}

type discard struct{}

func (*discard) UnmarshalJSON([]byte) error { return nil }

// explainJSON drops the library's message, which quotes a character of the input.
func explainJSON(err error, line int) error {
	switch _, isSyntax := errors.AsType[*json.SyntaxError](err); {
	case !isSyntax:
		return errorAt(line, "the JSON ends too early; the file may be cut short")
	case strings.HasSuffix(err.Error(), "exceeded max depth"):
		return tooDeep(line)
	default:
		return errorAt(line, "is not valid JSON; check the commas, brackets and quotes")
	}
}

// nextObject finds where to go on after a mistake: tools start each value of a stream on a new line.
func nextObject(text []byte, mistake int) int {
	from := max(mistake-1, 0)
	if i := bytes.Index(text[from:], []byte("\n{")); i >= 0 {
		return from + i + 1
	}
	return len(text)
}
