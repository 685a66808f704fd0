package manifest

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Lost is a guess at what a document that cannot be read as an object was about. It errs towards too much.
type Lost struct {
	kinds, names map[string]bool
	// groups are those of which it may have any kind.
	groups map[string]bool
	// open says that a part of unknown content is missing, such as the end of a list or a whole file.
	open bool
	// continued are the kinds of which further objects are missing, such as the next page.
	continued []schema.GroupKind
}

var (
	kindMention    = regexp.MustCompile(`\bkind["']?\s*:\s*["']?(\w+)`)
	groupMention   = regexp.MustCompile(`\bapiVersion["']?\s*:\s*["']?(?:([\w.-]+)\\?/)?`)
	topKindMention = regexp.MustCompile(`(?m)^kind\s*:\s*["']?(\w+)`)
	itemsMention   = regexp.MustCompile(`(?m)^items\s*:|"items"\s*:`)
	listMention    = regexp.MustCompile(`\bkind["']?\s*:\s*["']?\w*List\b`)
	nameMention    = regexp.MustCompile(`\bname["']?\s*:\s*["']?([\w.-]+)`)
)

func guessLost(text []byte) Lost {
	// Other mentions, such as an owner's, count only where the objects may be nested.
	kinds := mentions(topKindMention, text)
	hasItems := itemsMention.Match(text)
	nested := hasItems || len(kinds) == 0
	for kind := range kinds {
		nested = nested || strings.HasSuffix(kind, "List")
	}
	if nested {
		kinds = mentions(kindMention, text)
	}
	// A list may have lost its end, and what has no kind may be anything.
	return Lost{kinds: kinds, names: mentions(nameMention, text), open: hasItems || len(kinds) == 0}
}

// MayBe says whether the document may hold an object of a kind, with a name unless that is empty.
func (l Lost) MayBe(kind schema.GroupKind, name string) bool {
	return l.mentions(kind) && (name == "" || len(l.names) == 0 || l.names[name])
}

// MayHaveMore says whether objects of a kind, of which not even the names are known, may be missing.
func (l Lost) MayHaveMore(kind schema.GroupKind) bool {
	return l.open || slices.Contains(l.continued, kind)
}

// Shows says whether the part that is there has a kind.
func (l Lost) Shows(kind schema.GroupKind) bool {
	return l.mentions(kind) || slices.Contains(l.continued, kind)
}

func (l Lost) mentions(kind schema.GroupKind) bool {
	return l.kinds[kind.Kind] || l.kinds[kind.Kind+"List"] || l.groups[kind.Group]
}

// searchable drops the zero bytes, without which even damaged UTF-16 can be searched.
func searchable(data []byte) []byte { return bytes.ReplaceAll(data, []byte{0}, nil) }

// mayHold guesses from the text of a file that does not parse whether a wanted object is lost with it.
func mayHold(data []byte, wanted func(schema.GroupKind) bool) bool {
	text := searchable(data)
	groups := mentions(groupMention, text)
	kinds := mentions(kindMention, text)
	const mostPairs = 1 << 20
	if len(kinds) == 0 || len(groups)*len(kinds) > mostPairs {
		return len(groups) > 0 // It is a manifest, and there is no telling of what.
	}
	if len(groups) > 0 && itemsMention.Match(text) && !listMention.Match(text) {
		return true // A list that has lost its end may go on with any kind.
	}
	groups[""] = true
	for kind := range kinds {
		for group := range groups {
			if wanted(schema.GroupKind{Group: group, Kind: strings.TrimSuffix(kind, "List")}) {
				return true
			}
		}
	}
	return false
}

func mentions(pattern *regexp.Regexp, text []byte) map[string]bool {
	names := map[string]bool{}
	for _, match := range pattern.FindAllSubmatch(text, -1) {
		names[string(match[1])] = true
	}
	return names
}
