package manifest

import (
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Lost is a guess at what a document that cannot be read as an object was about. It errs towards too much.
type Lost struct {
	kinds, names map[string]bool
	// groups are those of which it may have any kind.
	groups map[string]bool
}

var (
	topKindMention = regexp.MustCompile(`(?m)^kind\s*:\s*["']?(\w+)`)
	nameMention    = regexp.MustCompile(`\bname["']?\s*:\s*["']?([\w.-]+)`)
)

func guessLost(text []byte) Lost {
	// Other mentions, such as an owner's, count only where the objects may be nested.
	kinds := mentions(topKindMention, text)
	nested := len(kinds) == 0
	for kind := range kinds {
		nested = nested || strings.HasSuffix(kind, "List")
	}
	if nested {
		kinds = mentions(kindMention, text)
	}
	return Lost{kinds: kinds, names: mentions(nameMention, text)}
}

// lost is for an object that lacks either its kind or a usable apiVersion.
func (f found) lost() Lost {
	l := Lost{kinds: map[string]bool{f.kind: true}}
	if f.kind == "" {
		l.groups = map[string]bool{schema.FromAPIVersionAndKind(f.apiVersion, "").Group: true}
	}
	if name := f.object().GetName(); name != "" {
		l.names = map[string]bool{name: true}
	}
	return l
}

// MayBe says whether the document may hold an object of a kind, with a name unless that is empty.
func (l Lost) MayBe(kind schema.GroupKind, name string) bool {
	return (l.kinds[kind.Kind] || l.kinds[kind.Kind+"List"] || l.groups[kind.Group]) && (name == "" || len(l.names) == 0 || l.names[name])
}
