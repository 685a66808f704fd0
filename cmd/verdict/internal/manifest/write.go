package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"strings"
)

const byteOrderMark = "\uFEFF"

var separatorLine = regexp.MustCompile(`(?m)^---`)

// YAML returns the file in UTF-8 with the changes made to its objects. Only the lines that those concern
// differ from the input. Documents that were JSON become block YAML.
func (f *File) YAML() ([]byte, error) {
	var out bytes.Buffer
	eol, end, afterJSON := lineEnding(string(f.text)), 0, false
	for i, doc := range f.documents {
		between := string(f.text[end:doc.Start])
		if afterJSON {
			between = strings.TrimLeft(between, " \t\r\n")
		}
		if doc.JSON {
			between = beforeJSON(between, i == 0, eol)
		}
		text, err := doc.yaml(string(f.text[doc.Start:doc.End]), eol)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", doc.source, err)
		}
		out.WriteString(between + text)
		end, afterJSON = doc.End, doc.JSON
	}
	if rest := f.text[end:]; afterJSON {
		out.Write(bytes.TrimLeft(rest, " \t\r\n"))
	} else {
		out.Write(rest)
	}
	if f.hadMark && (len(f.documents) == 0 || !f.documents[0].JSON) {
		return append([]byte(byteOrderMark), out.Bytes()...), nil
	}
	return out.Bytes(), nil
}

// beforeJSON makes room for block YAML, which needs a line of its own and a separator.
func beforeJSON(between string, first bool, eol string) string {
	if between = strings.TrimRight(between, " \t\r\n"); between != "" {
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

// yaml returns the finest rewriting of the document that reads back as the changed objects.
func (d document) yaml(text, eol string) (string, error) {
	old, err := valueOf(d.Root)
	if err != nil {
		return "", err
	}
	want, err := d.changed()
	if err != nil {
		return "", err
	}
	if !d.JSON && reflect.DeepEqual(old, want) {
		return text, nil
	}
	separator := ""
	if d.Start > 0 && !d.JSON {
		separator = "---" // The text goes on from the separator's line.
	}
	for candidate := range rewritings(d.Document, text, eol, want) {
		if got, err := parseValue([]byte(separator + candidate)); err == nil && reflect.DeepEqual(got, want) {
			return candidate, nil
		}
	}
	return "", errors.New("cannot be written as YAML that reads back the same; use JSON output")
}

// changed returns the document's value with its objects as they are now.
func (d document) changed() (any, error) {
	value, err := valueOf(d.Root)
	if err != nil {
		return nil, err
	}
	for i, slot := range contentsOf(value, d.source).objects {
		fields, err := canonical(d.objects[i].Object)
		if err != nil {
			return nil, err
		}
		slot.replace(fields)
	}
	return value, nil
}

// replace leaves unwritten what a typed list implies.
func (f found) replace(fields map[string]any) {
	for key, implied := range map[string]string{"apiVersion": f.apiVersion, "kind": f.kind} {
		if _, written := f.fields[key]; !written && stringAt(fields, key) == implied {
			delete(fields, key)
		}
	}
	clear(f.fields)
	maps.Copy(f.fields, fields)
}

// canonical copies fields with the types that reading gives, since callers also set int, []string and the like.
func canonical(fields map[string]any) (map[string]any, error) {
	data, err := json.Marshal(fields)
	if err != nil {
		return nil, err
	}
	value, err := parseValue(data)
	fields, _ = value.(map[string]any)
	return fields, err
}
