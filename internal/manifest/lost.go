package manifest

import (
	"regexp"
	"strings"
)

// Lost is a guess, from its text, at what a document that does not parse was about.
// It errs towards too much.
type Lost struct{ kinds, names map[string]bool }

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
	return Lost{kinds, mentions(nameMention, text)}
}

// MayBe says whether the document may hold an object of a kind, with a name unless that is empty.
func (l Lost) MayBe(kind, name string) bool {
	return (l.kinds[kind] || l.kinds[kind+"List"]) && (name == "" || len(l.names) == 0 || l.names[name])
}
