package inject

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/operator-verdict/verdict/cmd/verdict/internal/manifest"
	"github.com/operator-verdict/verdict/internal/kinds"
	"github.com/operator-verdict/verdict/internal/object"
)

// passedOver names what a document has that may be a workload, and that gets no minter.
func passedOver(doc manifest.Document) []string {
	var notes []string
	if doc.Ambiguity != nil {
		notes = append(notes, fmt.Sprintf("%s is passed through, but has a fault: %v", doc.Source, doc.Ambiguity))
	}
	for _, page := range doc.Pages {
		notes = append(notes, page.Error())
	}
	for _, source := range doc.Kindless {
		notes = append(notes, source+" gets no minter: it has no kind")
	}
	if len(findContainers(doc.Other, "")) > 0 {
		notes = append(notes, doc.Source+" gets no minter: it has containers, but no apiVersion and kind")
	}
	for _, o := range doc.Objects {
		injected := "." + strings.Join(kinds.PodSpecPath(o.GetKind()), ".") + ".containers"
		for _, path := range findContainers(o.Object, "") {
			if path != injected {
				notes = append(notes, fmt.Sprintf("%s: %q gets no minter: inject knows no pod template there",
					o.Where(), strings.TrimPrefix(path, ".")))
			}
		}
	}
	return notes
}

// findContainers returns the paths under a value at which containers are declared, in the ways of
// Kubernetes, Argo Workflows and Tekton.
func findContainers(value any, path string) []string {
	var paths []string
	switch value := value.(type) {
	case []any:
		for i, item := range value {
			paths = append(paths, findContainers(item, fmt.Sprintf("%s[%d]", path, i))...)
		}
	case object.Fields:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			switch {
			case key == "status":
			case declaresContainers(value, key):
				paths = append(paths, path+"."+key)
			default:
				paths = append(paths, findContainers(value[key], path+"."+key)...)
			}
		}
	}
	return paths
}

func declaresContainers(parent object.Fields, key string) bool {
	hasImage := func(container object.Fields) bool {
		_, isText := container["image"].(string)
		return isText
	}
	switch key {
	case "containers":
		return len(object.Items(parent, key)) > 0
	case "steps":
		return slices.ContainsFunc(object.Items(parent, key), hasImage)
	case "container", "script":
		return hasImage(object.At(parent, key))
	default:
		return false
	}
}
