// Package splice writes changed values back into the YAML that they were read from, so that a diff shows
// only the change. Comments, key order, quotes, indentation and anchors stay wherever they still hold.
package splice

import (
	"bytes"
	"errors"
	"fmt"
	"iter"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/operator-verdict/verdict/internal/textfile"
	"github.com/operator-verdict/verdict/internal/yamldoc"
)

const byteOrderMark = "\uFEFF"

var separatorLine = regexp.MustCompile(`(?m)^---`)

// Rewrite returns a file of YAML or JSON as YAML in UTF-8, with the content of its documents changed to values.
// There is one value for each document that yamldoc.ParseAsKubectl yields, in the types of yamldoc.Value.
// Documents that were JSON become block YAML. An error about a document starts like "document 3".
func Rewrite(data []byte, values []any) ([]byte, error) {
	decoded, err := textfile.Text(data)
	if err != nil {
		return nil, err
	}
	docs := slices.Collect(yamldoc.ParseAsKubectl(data))
	if len(docs) != len(values) {
		return nil, fmt.Errorf("has %d documents, but there are %d values", len(docs), len(values))
	}
	var out bytes.Buffer
	if bytes.HasPrefix(data, []byte(byteOrderMark)) && (len(docs) == 0 || !docs[0].JSON) {
		out.WriteString(byteOrderMark)
	}
	text := string(decoded)
	eol := lineEnding(text)
	var previous yamldoc.Document
	for i, doc := range docs {
		between := textAfter(previous, text[:doc.Start])
		if doc.JSON {
			between = beforeJSON(between, i == 0, eol)
		}
		rewritten, err := rewriteDocument(doc, text[doc.Start:doc.End], eol, values[i])
		if err != nil {
			return nil, fmt.Errorf("document %d: %w", doc.Number, err)
		}
		out.WriteString(between + rewritten)
		previous = doc
	}
	out.WriteString(textAfter(previous, text))
	return out.Bytes(), nil
}

// textAfter returns what follows a document. Rewritten JSON ends its own line, so its whitespace is dropped.
func textAfter(doc yamldoc.Document, text string) string {
	if doc.JSON {
		return strings.TrimLeft(text[doc.End:], whitespace)
	}
	return text[doc.End:]
}

// beforeJSON makes room for block YAML, which needs a line of its own and a separator.
func beforeJSON(between string, first bool, eol string) string {
	between = strings.TrimRight(between, whitespace)
	if between != "" {
		between += eol
	}
	if !first && !separatorLine.MatchString(between) {
		between += "---" + eol
	}
	return between
}

func lineEnding(text string) string {
	if line, _, _ := strings.Cut(text, "\n"); strings.HasSuffix(line, "\r") {
		return "\r\n"
	}
	return "\n"
}

// rewriteDocument returns the rewriting that keeps the most of the text and still reads back as want.
func rewriteDocument(doc yamldoc.Document, text, eol string, want any) (string, error) {
	old, err := doc.Value()
	if err != nil {
		return "", err
	}
	if !doc.JSON && reflect.DeepEqual(old, want) {
		return text, nil
	}
	separator := ""
	if doc.Start > 0 && !doc.JSON {
		separator = "---" // The text goes on from the separator's line.
	}
	for candidate := range rewritings(doc, text, eol, want) {
		got, err := yamldoc.ParseValue([]byte(separator + candidate))
		if err == nil && reflect.DeepEqual(got, want) {
			return candidate, nil
		}
	}
	return "", errors.New("cannot be written as YAML that reads back the same; use JSON output")
}

// rewritings yields texts for a changed document, from the one that keeps the most to the one that keeps
// only the key order. None is trusted before it has been read back.
func rewritings(doc yamldoc.Document, text, eol string, want any) iter.Seq[string] {
	return func(yield func(string) bool) {
		if doc.JSON {
			yield(renderer{style: kubectlStyle, eol: eol}.document(want, doc.Root))
			return
		}
		whole := lines(text)
		unended := !strings.HasSuffix(text, "\n")
		if unended {
			whole += lines(eol)
		}
		for spliced := range splicings(doc.Written, whole, eol, want) {
			if unended && !yield(strings.TrimSuffix(spliced, eol)) || !yield(spliced) {
				return
			}
		}
		header := whole.cut(0, whole.lineStart((&cursor{text: whole}).skipBlanks()))
		if header == "" && doc.Start > 0 {
			header = eol
		}
		yield(header + renderer{style: kubectlStyle, eol: eol}.document(want, doc.Root))
	}
}

func splicings(root *yaml.Node, text lines, eol string, want any) iter.Seq[string] {
	return func(yield func(string) bool) {
		try := func(root *yaml.Node, quoteBlocks bool) bool {
			located, ok := locate(root, text)
			if !ok {
				return true
			}
			render := renderer{style: styleOf(located, text), eol: eol, quoteBlocks: quoteBlocks}
			return yield(newSplicer(text, render).root(located, want))
		}
		if !try(root, false) {
			return
		}
		// A block scalar that ended the file without a line break means something else with one.
		for doc := range yamldoc.Parse([]byte(text)) {
			if doc.Err == nil && !try(doc.Written, false) {
				return
			}
		}
		// A block scalar may swallow the comments or blank lines that an edit has put after it.
		try(root, true)
	}
}
