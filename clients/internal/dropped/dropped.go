// Package dropped finds the fields of a write that a Go type or a CRD has no place for.
package dropped

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/operator-verdict/verdict/internal/object"
)

// Fields lists the paths that have a value in wanted and none in an object, like "status.version".
// It is empty if there are none. It does not look inside lists.
func Fields(wanted object.Fields, o client.Object) (string, error) {
	kept, err := object.Copy(o)
	if err != nil {
		return "", err
	}
	return strings.Join(missing("", wanted, kept), ", "), nil
}

func missing(prefix string, wanted, kept object.Fields) []string {
	var paths []string
	for _, key := range slices.Sorted(maps.Keys(wanted)) {
		if mapping, isMapping := wanted[key].(object.Fields); isMapping {
			paths = append(paths, missing(prefix+key+".", mapping, object.At(kept, key))...)
			continue
		}
		if kept[key] == nil && !isEmpty(reflect.ValueOf(wanted[key])) {
			paths = append(paths, prefix+key)
		}
	}
	return paths
}

// isEmpty is true of the values that a type leaves out though it has the field.
func isEmpty(value reflect.Value) bool {
	return !value.IsValid() || value.IsZero() || value.Kind() == reflect.Slice && value.Len() == 0
}
