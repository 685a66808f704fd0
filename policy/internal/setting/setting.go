// Package setting declares what a policy file can change. One declaration gives
// a setting's default, its validation, its line in the printed defaults and its
// JSON Schema.
package setting

import (
	"maps"
	"slices"
)

// Kind is the YAML type of a setting.
type Kind string

// The kinds, named as JSON Schema names them. Lists and maps hold strings.
const (
	KindString  Kind = "string"
	KindInteger Kind = "integer"
	KindBoolean Kind = "boolean"
	KindList    Kind = "array"
	KindMap     Kind = "object"
)

// Value is a setting's value. Its kind says which field is used.
type Value struct {
	Text  string            `json:"text,omitempty"`
	List  []string          `json:"list,omitempty"`
	Pairs map[string]string `json:"pairs,omitempty"`
}

// Equal compares two values that are normalized.
func (v Value) Equal(other Value) bool {
	return v.Text == other.Text && slices.Equal(v.List, other.List) && maps.Equal(v.Pairs, other.Pairs)
}

// Values holds valid values by the path of their setting.
type Values map[string]Value

// Spec describes a setting.
type Spec struct {
	// Path is its keys under the decision's, joined by dots.
	Path    string
	Doc     string
	Kind    Kind
	Default Value
	// Choices, Pattern, Min and Max narrow the kind, for editors. Normalize enforces them.
	Choices  []string
	Pattern  string
	Min, Max int
	// Normalize checks a value, and spells equal values alike so that they give the same revision.
	Normalize func(Value) (Value, error)
}

// Setting is a Spec with the way to put its value into a policy of type P.
type Setting[P any] struct {
	Spec
	bind func(Value) func(*P)
}

// Table is all the settings of one decision.
type Table[P any] []Setting[P]

// Specs returns the settings' descriptions, in order.
func (t Table[P]) Specs() []Spec {
	specs := make([]Spec, len(t))
	for i, s := range t {
		specs[i] = s.Spec
	}
	return specs
}

// Default returns the policy that has every default.
func (t Table[P]) Default() P {
	var policy P
	for _, s := range t {
		s.bind(s.Default)(&policy)
	}
	return policy
}

// Patch returns a function that lays values over a policy. They are parsed once, here.
func (t Table[P]) Patch(values Values) func(P) P {
	var setters []func(*P)
	for _, s := range t {
		if value, ok := values[s.Path]; ok {
			setters = append(setters, s.bind(value))
		}
	}
	return func(policy P) P {
		for _, set := range setters {
			set(&policy)
		}
		return policy
	}
}
