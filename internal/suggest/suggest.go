// Package suggest finds the word that someone probably meant.
package suggest

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Hint returns `; did you mean "x"?` if a known word is near, and else nothing.
func Hint(word string, known []string) string {
	const longestWord = 64
	if len(word) > longestWord {
		return ""
	}
	var best string
	nearest := max(2, len(word)/3) + 1
	for _, candidate := range known {
		if d := levenshtein.ComputeDistance(strings.ToLower(word), strings.ToLower(candidate)); d < nearest {
			best = candidate
			nearest = d
		}
	}
	if best == "" {
		return ""
	}
	return fmt.Sprintf("; did you mean %q?", best)
}
