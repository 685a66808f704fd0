package policy

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
)

// canonical spells a selector the same in whatever order it was written.
func canonical(selector labels.Selector) string {
	requirements, _ := selector.Requirements()
	parts := make([]string, len(requirements))
	for i := range requirements {
		parts[i] = requirements[i].String()
	}
	slices.Sort(parts)
	return strings.Join(parts, ",")
}

// canBothMatch says whether some labels would meet two selectors.
func canBothMatch(a, b labels.Selector) bool {
	first, _ := a.Requirements()
	second, _ := b.Requirements()
	byKey := map[string]labels.Requirements{}
	for _, r := range slices.Concat(first, second) {
		byKey[r.Key()] = append(byKey[r.Key()], r)
	}
	for key, requirements := range byKey {
		// The key is absent, has a value that no selector can name, or has one that they name.
		candidates := []labels.Set{{}, {key: "any other"}}
		for _, r := range requirements {
			for _, value := range r.ValuesUnsorted() {
				candidates = append(candidates, labels.Set{key: value})
			}
		}
		all := labels.NewSelector().Add(requirements...)
		if !slices.ContainsFunc(candidates, func(set labels.Set) bool { return all.Matches(set) }) {
			return false
		}
	}
	return true
}
