package policy

import (
	"slices"
	"strings"

	"github.com/operator-verdict/verdict/policy/internal/setting"
)

// group is the settings under one key of the file.
type group struct {
	prefix string // the keys that lead here from the decision's, each with its dot
	specs  []setting.Spec
}

// keys returns the group's own keys, in the order of its settings.
func (g group) keys() []string {
	var keys []string
	for _, spec := range g.specs {
		key, _, _ := strings.Cut(strings.TrimPrefix(spec.Path, g.prefix), ".")
		if !slices.Contains(keys, key) {
			keys = append(keys, key)
		}
	}
	return keys
}

// at returns the setting with a key, or else the group under that key.
func (g group) at(key string) (*setting.Spec, group) {
	below := group{prefix: g.prefix + key + "."}
	for _, spec := range g.specs {
		if spec.Path == g.prefix+key {
			return &spec, group{}
		}
		if strings.HasPrefix(spec.Path, below.prefix) {
			below.specs = append(below.specs, spec)
		}
	}
	return nil, below
}

// ownerOf names the decision that has a key among its own, if one has.
func ownerOf(key string) string {
	for _, r := range rules {
		if slices.Contains(group{specs: r.Specs()}.keys(), key) {
			return r.Method().Decision
		}
	}
	return ""
}
