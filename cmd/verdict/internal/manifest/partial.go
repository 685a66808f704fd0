package manifest

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// isCut says whether a mapping is the start of an object or of a list. kubectl sorts the keys, so
// it writes kind after data and items, and YAML that ends early often still parses.
func isCut(f found) bool {
	if stringAt(f.fields, "apiVersion") == "" {
		return false
	}
	for key := range f.fields {
		if key > "kind" {
			return false
		}
	}
	_, hasItems := f.fields["items"]
	return f.kind == "" || hasItems
}

func (c *contents) addCut(f found) {
	c.kubernetes = true
	c.cut = fmt.Errorf("%s: ends before its kind, so the file seems to be cut short; get it again", f.source)
	c.errs = append(c.errs, c.cut)
}

// isInPlaceOfObjects says whether the API server gave an error, a table or bare metadata when it was asked for objects.
func isInPlaceOfObjects(f found) bool {
	kind := f.groupKind()
	return kind.Group == "meta.k8s.io" && kind.Kind == "Table" ||
		kind.Group == "meta.k8s.io" && kind.Kind == "PartialObjectMetadata" ||
		kind.Group == "" && kind.Kind == "Status" && stringAt(f.fields, "status") == "Failure"
}

func (c *contents) refuseAnswer(f found) {
	c.kubernetes = true
	c.errs = append(c.errs, fmt.Errorf("%s: is a %s from the API server, in place of the objects; "+
		"get them again with kubectl get -o yaml", f.source, f.kind))
	c.lost = append(c.lost, Lost{open: true})
}

// A page is a part of a list.
type page struct {
	source string
	// kinds are those of its items. A list of the API server has only one.
	kinds []schema.GroupKind
}

func isPage(list found) bool {
	metadata, _ := list.fields["metadata"].(map[string]any)
	remaining, _ := metadata["remainingItemCount"].(int64)
	return stringAt(metadata, "continue") != "" || remaining > 0
}

func newPage(implied found, items []found) page {
	p := page{source: implied.source}
	for _, f := range slices.Concat([]found{implied}, items) {
		if f.kind != "" && !slices.Contains(p.kinds, f.groupKind()) {
			p.kinds = append(p.kinds, f.groupKind())
		}
	}
	return p
}

func (p page) err() error {
	return fmt.Errorf("%s: is one page of a longer list; get the whole list with kubectl get -o yaml", p.source)
}
