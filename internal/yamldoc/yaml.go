package yamldoc

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

var (
	libraryError  = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)`)
	unknownAnchor = regexp.MustCompile(`^unknown anchor '(.*)' referenced`)
	// For these the library gives the line, counted from 0, where the enclosing mapping or list starts.
	structureError = regexp.MustCompile(`^did not find expected (key|node content|'-' indicator|',' or|<document start>)`)
	controlCode    = regexp.MustCompile(`[\x00-\x08\x0B\x0C\x0E-\x1F\x7F-\x{84}\x{86}-\x{9F}]`)
)

func (s section) parseYAML() (*yaml.Node, error) {
	decoder := yaml.NewDecoder(bytes.NewReader(s.text))
	var document, extra yaml.Node
	if err := decoder.Decode(&document); err != nil {
		return nil, s.explain(err)
	}
	// The library stops at the end of the first value, and would leave what follows unread.
	if err := decoder.Decode(&extra); err == nil {
		return nil, errorAt(s.line+extra.Line-1, "a document starts after an unusual line ending; use LF or CRLF")
	} else if !errors.Is(err, io.EOF) {
		return nil, s.explain(err)
	}
	root := document.Content[0]
	shiftLines(root, s.line-1)
	return root, nil
}

func shiftLines(node *yaml.Node, by int) {
	node.Line += by
	for _, child := range node.Content {
		shiftLines(child, by)
	}
}

// explain gives an error of the library the line of the file. Of the messages that parsing to nodes
// can give, only the one for an unknown anchor quotes the input.
func (s section) explain(err error) error {
	parts := libraryError.FindStringSubmatch(err.Error())
	line, _ := strconv.Atoi(parts[1])
	message := parts[2]
	if name := unknownAnchor.FindStringSubmatch(message); name != nil {
		return errorAt(s.lineAt(bytes.Index(s.text, []byte("*"+name[1]))),
			"an alias names no anchor of this document; if the value starts with *, quote it")
	}
	if structureError.MatchString(message) {
		return errorAt(s.line+line, "%s, here or further down; check the indentation, brackets and quotes", message)
	}
	line = s.line + max(line-1, 0)
	if strings.HasPrefix(message, "exceeded max depth") {
		return tooDeep(line)
	}
	if at := controlCode.FindIndex(s.text); at != nil && strings.HasPrefix(message, "control characters") {
		line = s.lineAt(at[0])
	}
	if strings.HasPrefix(message, "found character that cannot start") {
		message += "; indent with spaces, not tabs, and quote a value that starts with @, % or `"
	}
	return errorAt(line, "%s", message)
}

func (s section) lineAt(offset int) int {
	return s.line + countLines(s.text[:max(offset, 0)])
}
