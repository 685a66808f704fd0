package policy

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/operator-verdict/verdict/internal/suggest"
)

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
		o.selector, o.settings = r.selector(item, given["selector"], path+".selector"), r.layer(given, path)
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
				"has no settings, and those for %s below it are for everyone; indent them as far as its selector, or give it `%[1]s: {}`", name)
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
		add(child(given["matchLabels"], key), path+".matchLabels", metav1.LabelSelector{MatchLabels: map[string]string{key: matchLabels[key]}})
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
		r.failf(given["operator"], path+".operator", "%q is not one of %s%s", operator, strings.Join(selectorOperators, ", "), suggest.Hint(operator, selectorOperators))
	}
	return metav1.LabelSelectorRequirement{
		Key:      r.text(given["key"], path+".key"),
		Operator: metav1.LabelSelectorOperator(operator),
		Values:   r.texts(given["values"], path+".values"),
	}, known
}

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
