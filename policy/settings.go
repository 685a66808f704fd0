package policy

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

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

// layer reads the settings of every decision that has a key among the fields.
func (r *reader) layer(from fields, path string) layer {
	l := layer{}
	for _, rule := range rules {
		name, values := rule.Method().Decision, setting.Values{}
		r.group(from[name], join(path, name), group{specs: rule.Specs()}, values)
		if len(values) > 0 {
			l[name] = values
		}
	}
	return l
}

func (r *reader) group(node *yaml.Node, path string, g group, into setting.Values) {
	given := r.mapping(node, path, g.keys())
	for _, key := range g.keys() {
		if given[key] == nil {
			continue
		}
		if spec, below := g.at(key); spec != nil {
			into[spec.Path] = r.setting(given[key], join(path, key), spec)
		} else {
			r.group(given[key], join(path, key), below, into)
		}
	}
}

func (r *reader) setting(node *yaml.Node, path string, spec *setting.Spec) setting.Value {
	before := len(r.mistakes)
	value := setting.Value{Text: node.Value}
	switch {
	case absent(node):
		r.failf(node, path, "has no value; leave the key out to keep the default")
	case spec.Kind == setting.KindString:
		value = setting.Value{Text: r.text(node, path)}
	case spec.Kind == setting.KindList:
		value = setting.Value{List: r.texts(node, path)}
	case spec.Kind == setting.KindMap:
		value = setting.Value{Pairs: r.pairs(node, path)}
	case spec.Kind == setting.KindBoolean && node.ShortTag() != "!!bool":
		r.failf(node, path, "must be true or false, without quotes")
	case spec.Kind == setting.KindInteger && node.ShortTag() != "!!int":
		r.failf(node, path, "must be a whole number from %d to %d, without quotes", spec.Min, spec.Max)
	}
	if len(r.mistakes) > before {
		return value
	}
	value, err := spec.Normalize(value)
	if err != nil {
		r.failf(node, path, "%v", err)
	}
	return value
}
