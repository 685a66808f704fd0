package policy

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/operator-verdict/verdict/internal/fault"
	"github.com/operator-verdict/verdict/internal/suggest"
	"github.com/operator-verdict/verdict/policy/internal/setting"
)

// reader takes typed values out of YAML nodes, and collects every mistake with its line.
type reader struct {
	file     string
	mistakes []mistake
}

type mistake struct {
	line int
	text string
}

type fields map[string]*yaml.Node

func (r *reader) failf(at *yaml.Node, path, format string, args ...any) {
	const longest = 400
	text := fault.Clip(fmt.Sprintf(format, args...), longest)
	if path != "" {
		text = path + ": " + text
	}
	r.mistakes = append(r.mistakes, mistake{at.Line, text})
}

func (r *reader) err() error {
	const most = 20
	slices.SortStableFunc(r.mistakes, func(a, b mistake) int { return cmp.Compare(a.line, b.line) })
	var all []error
	for _, m := range r.mistakes[:min(len(r.mistakes), most)] {
		all = append(all, fmt.Errorf("%s: line %d: %s", r.file, m.line, m.text))
	}
	if more := len(r.mistakes) - most; more > 0 {
		all = append(all, fmt.Errorf("%s: and %d more mistakes", r.file, more))
	}
	return errors.Join(all...)
}

// absent is also true of a key with nothing under it, as when all below it is commented out.
func absent(node *yaml.Node) bool { return node == nil || node.ShortTag() == "!!null" }

func join(path, key string) string { return strings.TrimPrefix(path+"."+key, ".") }

// expect reports a node of another kind as a mistake, and says whether there is a node to read.
func (r *reader) expect(node *yaml.Node, kind yaml.Kind, path, what string) bool {
	if absent(node) {
		return false
	}
	if node.Kind != kind {
		r.failf(node, path, "must be %s", what)
	}
	return node.Kind == kind
}

func (r *reader) mapping(node *yaml.Node, path string, known []string) fields {
	found := fields{}
	if !r.expect(node, yaml.MappingNode, path, "a mapping of keys to values") {
		return found
	}
	for i := 0; i+1 < len(node.Content); i += 2 {
		key := node.Content[i]
		switch {
		case slices.Contains(known, key.Value):
			found[key.Value] = node.Content[i+1]
		case ownerOf(key.Value) != "" && slices.Contains(known, ownerOf(key.Value)):
			r.failf(key, path, "unknown key %q; indent it under %s", key.Value, ownerOf(key.Value))
		case len(known) == 0:
			r.failf(key, path, "unknown key %q; this decision has no settings", key.Value)
		default:
			hint := cmp.Or(suggest.Hint(key.Value, known), "; the keys here are "+strings.Join(known, ", "))
			r.failf(key, path, "unknown key %q%s", key.Value, hint)
		}
	}
	return found
}

func (r *reader) sequence(node *yaml.Node, path string) []*yaml.Node {
	if !r.expect(node, yaml.SequenceNode, path, "a list") {
		return nil
	}
	return node.Content
}

// text refuses what YAML reads as a number or a boolean. Tools that pass the file
// on, Helm for one, would turn an unquoted 1.30 into 1.3.
func (r *reader) text(node *yaml.Node, path string) string {
	switch tag := node.ShortTag(); {
	case node.Kind != yaml.ScalarNode || tag == "!!null":
		r.failf(node, path, "must be a string")
	case tag != "!!str" && tag != "!!timestamp":
		r.failf(node, path, "must be a string; write it in quotes, as %q", node.Value)
	}
	return node.Value
}

func (r *reader) texts(node *yaml.Node, path string) []string {
	var list []string
	for i, item := range r.sequence(node, path) {
		list = append(list, r.text(item, fmt.Sprintf("%s[%d]", path, i)))
	}
	return list
}

func (r *reader) pairs(node *yaml.Node, path string) map[string]string {
	pairs := map[string]string{}
	if r.expect(node, yaml.MappingNode, path, "a mapping of keys to strings") {
		for i := 0; i+1 < len(node.Content); i += 2 {
			key := node.Content[i].Value
			pairs[key] = r.text(node.Content[i+1], path+"["+strconv.Quote(key)+"]")
		}
	}
	return pairs
}

func (r *reader) constant(root *yaml.Node, top fields, key, want string) {
	if node := top[key]; node == nil {
		r.failf(root, key, "is missing; write `%s: %s`", key, want)
	} else if node.Value != want {
		r.failf(node, key, "%q is not one that this build reads; write %s", node.Value, want)
	}
}

func (r *reader) serial(node *yaml.Node) uint64 {
	if absent(node) {
		return 0
	}
	serial, err := strconv.ParseUint(node.Value, 10, 63)
	if err != nil || node.ShortTag() != "!!int" {
		r.failf(node, "serial", "must be a whole number, 0 or more, without quotes")
	}
	return serial
}

// checkTogether finds settings that contradict each other, in the base and in the
// base under each override.
func (r *reader) checkTogether(top fields, base layer, overrides []override) {
	for _, rule := range rules {
		name := rule.Method().Decision
		if _, err := rule.Compile(base[name], nil); err != nil {
			r.failf(top[name], name, "%v", err)
			continue
		}
		for i, o := range overrides {
			merged := setting.Values{}
			maps.Copy(merged, base[name])
			maps.Copy(merged, o.settings[name])
			if _, err := rule.Compile(merged, nil); err != nil {
				r.failf(&yaml.Node{Line: o.line}, fmt.Sprintf("overrides[%d].%s", i, name), "%v", err)
			}
		}
	}
}

// layer reads the settings of every decision that has a key among the fields.
func (r *reader) layer(from fields, path string) layer {
	l := layer{}
	for _, rule := range rules {
		name := rule.Method().Decision
		values := setting.Values{}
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

// maxOverrides bounds the selectors that every call is matched against.
const maxOverrides = 1000

var selectorOperators = []string{"In", "NotIn", "Exists", "DoesNotExist"}

func (r *reader) overrides(node *yaml.Node) []override {
	items := r.sequence(node, "overrides")
	if len(items) > maxOverrides {
		r.failf(node, "overrides", "has %d items; the limit is %d", len(items), maxOverrides)
		return nil
	}
	var all []override
	lines := map[string]int{}
	for i, item := range items {
		path := fmt.Sprintf("overrides[%d]", i)
		given := r.mapping(item, path, append(decisionNames(), "name", "selector"))
		o := override{line: item.Line, name: r.overrideName(item, given["name"], path+".name")}
		if first, taken := lines[o.name]; taken && o.name != "" {
			r.failf(given["name"], path+".name", "%q is also the name of the override at line %d", o.name, first)
		}
		lines[o.name] = o.line
		o.selector = r.selector(item, given["selector"], path+".selector")
		o.settings = r.layer(given, path)
		all = append(all, o)
	}
	return all
}

// checkSlip finds settings that have slipped out of the last override to the top level,
// where they would reach the whole fleet. Out of an earlier one, the YAML would not parse.
func (r *reader) checkSlip(top fields) {
	items := r.sequence(top["overrides"], "overrides")
	if len(items) == 0 {
		return
	}
	last := items[len(items)-1]
	if slices.ContainsFunc(decisionNames(), func(name string) bool { return child(last, name) != nil }) {
		return
	}
	for _, name := range decisionNames() {
		if settings := top[name]; !absent(settings) && settings.Line > last.Line {
			r.failf(last, fmt.Sprintf("overrides[%d]", len(items)-1),
				"has no settings, and those for %s below it are for everyone; "+
					"indent them as far as its selector, or give it `%[1]s: {}`", name)
		}
	}
}

func (r *reader) overrideName(parent, node *yaml.Node, path string) string {
	if absent(node) {
		r.failf(parent, path, "is missing; answers name the overrides that applied")
		return ""
	}
	name := r.text(node, path)
	if name == "" || len(validation.IsValidLabelValue(name)) > 0 {
		r.failf(node, path, "%q must be 1 to 63 letters and digits, with -, _ or . between them", name)
	}
	return name
}

func (r *reader) selector(parent, node *yaml.Node, path string) labels.Selector {
	before := len(r.mistakes)
	given := r.mapping(node, path, []string{"matchLabels", "matchExpressions"})
	selector := labels.NewSelector()
	add := func(at *yaml.Node, path string, part metav1.LabelSelector) {
		parsed, err := metav1.LabelSelectorAsSelector(&part)
		if err != nil {
			r.failf(at, path, "%v", err)
			return
		}
		requirements, _ := parsed.Requirements()
		selector = selector.Add(requirements...)
	}

	matchLabels := r.pairs(given["matchLabels"], path+".matchLabels")
	for _, key := range slices.Sorted(maps.Keys(matchLabels)) {
		part := metav1.LabelSelector{MatchLabels: map[string]string{key: matchLabels[key]}}
		add(child(given["matchLabels"], key), path+".matchLabels", part)
	}
	for i, item := range r.sequence(given["matchExpressions"], path+".matchExpressions") {
		itemPath := fmt.Sprintf("%s.matchExpressions[%d]", path, i)
		if expression, ok := r.expression(item, itemPath); ok {
			add(item, itemPath, metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{expression}})
		}
	}
	if selector.Empty() && len(r.mistakes) == before {
		// A canary whose selector got lost must not reach the whole fleet.
		r.failf(parent, path, "is missing or empty; settings for everyone go at the top level")
	}
	return selector
}

func (r *reader) expression(node *yaml.Node, path string) (metav1.LabelSelectorRequirement, bool) {
	given := r.mapping(node, path, []string{"key", "operator", "values"})
	if absent(given["key"]) || absent(given["operator"]) {
		r.failf(node, path, "needs a key and an operator")
		return metav1.LabelSelectorRequirement{}, false
	}
	operator := r.text(given["operator"], path+".operator")
	known := slices.Contains(selectorOperators, operator)
	if !known {
		r.failf(given["operator"], path+".operator", "%q is not one of %s%s",
			operator, strings.Join(selectorOperators, ", "), suggest.Hint(operator, selectorOperators))
	}
	return metav1.LabelSelectorRequirement{
		Key:      r.text(given["key"], path+".key"),
		Operator: metav1.LabelSelectorOperator(operator),
		Values:   r.texts(given["values"], path+".values"),
	}, known
}
