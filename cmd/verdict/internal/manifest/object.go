// Package manifest reads Kubernetes objects from the files that people have, and writes changed objects
// back so that a diff shows only the change.
//
// The values in an object are string, bool, nil, int64, and json.Number for all other numbers, which keeps
// an unquoted 1.30 from becoming 1.3. No error quotes a value, since any document may be a Secret.
package manifest

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// An Object is a Kubernetes object and the place where it was read.
type Object struct {
	*unstructured.Unstructured
	// Source is like "dump.yaml, document 3, item 7".
	Source string
}

// Where starts a message about the object, like "dump.yaml, document 3 (Shoot garden-dev/fern)".
func (o Object) Where() string {
	name := o.GetName()
	if name != "" && o.GetNamespace() != "" {
		name = o.GetNamespace() + "/" + name
	}
	what := strings.TrimSpace(printable(o.GetKind()) + " " + printable(name))
	if o.Source == "" {
		return what
	}
	return o.Source + " (" + what + ")"
}

// printable keeps escape codes and line breaks in names out of terminals and logs.
func printable(text string) string {
	if !isPrintable(text) {
		return strconv.Quote(text)
	}
	return text
}

func isPrintable(text string) bool {
	return utf8.ValidString(text) && !strings.ContainsFunc(text, func(r rune) bool { return !strconv.IsPrint(r) })
}

// checkMetadata finds the wrong types that the getters of Unstructured would take for absent fields.
func (o Object) checkMetadata() error {
	metadata, err := asMapping("metadata", o.Object["metadata"])
	if err == nil {
		err = cmp.Or(
			checkString("metadata.name", metadata["name"]),
			checkString("metadata.namespace", metadata["namespace"]),
			checkStrings("metadata.labels", metadata["labels"]),
			checkStrings("metadata.annotations", metadata["annotations"]),
		)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", o.Where(), err)
	}
	return nil
}

func asMapping(field string, value any) (map[string]any, error) {
	mapping, ok := value.(map[string]any)
	if !ok && value != nil {
		return nil, fmt.Errorf("%s: is %s; write it as a mapping of keys to values", field, typeName(value))
	}
	return mapping, nil
}

func checkStrings(field string, value any) error {
	mapping, err := asMapping(field, value)
	for _, key := range slices.Sorted(maps.Keys(mapping)) {
		if _, ok := mapping[key].(string); !ok && err == nil {
			err = checkString(fmt.Sprintf("%s[%q]", field, key), mapping[key])
		}
	}
	return err
}

// checkString lets null pass, which Kubernetes reads as the empty string.
func checkString(field string, value any) error {
	switch value.(type) {
	case string, nil:
		return nil
	default:
		return fmt.Errorf("%s: is %s, not a string; write it in quotes", field, typeName(value))
	}
}

func typeName(value any) string {
	switch value.(type) {
	case string:
		return "a string"
	case bool:
		return "a boolean"
	case map[string]any:
		return "a mapping"
	case []any:
		return "a list"
	default:
		return "a number"
	}
}
