package policy

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/operator-verdict/verdict/internal/contract"
	"github.com/operator-verdict/verdict/policy/internal/rule"
	"github.com/operator-verdict/verdict/policy/internal/setting"
	"github.com/operator-verdict/verdict/policy/node"
	"github.com/operator-verdict/verdict/policy/release"
	"github.com/operator-verdict/verdict/policy/secret"
	"github.com/operator-verdict/verdict/policy/shoot"
	"github.com/operator-verdict/verdict/policy/sidecar"
)

// rulesVersion is part of every revision. Raise it with any change to an answer,
// so that equal revisions keep meaning equal answers.
const rulesVersion = 2

var rules = []rule.Rule{
	sidecar.Rule(),
	release.Rule(),
	node.Rule(),
	shoot.Rule(),
	secret.Rule(),
}

// Policy is the rules under one file's settings. It never changes, and is safe for
// concurrent use. Get one from Default, Load or Parse.
type Policy struct {
	serial    uint64
	revision  string
	overrides []override
	deciders  map[*contract.Method]rule.Decider
}

// layer holds settings by the name of their decision.
type layer map[string]setting.Values

type override struct {
	name     string
	line     int
	selector labels.Selector
	settings layer
}

// Default returns the policy that a file with no settings gives.
func Default() *Policy {
	p, err := compile(0, nil, nil)
	if err != nil {
		panic(err) // The defaults do not contradict each other, and a test holds that.
	}
	return p
}

// Revision is a digest of the effective settings and the version of the rules.
// Comments, key order and the serial do not change it.
func (p *Policy) Revision() string { return p.revision }

// Serial is the file's serial, or 0 if it has none.
func (p *Policy) Serial() uint64 { return p.serial }

// matching returns the indexes of the overrides that select a request.
func (p *Policy) matching(request contract.Request) []int {
	var matched []int
	for i, o := range p.overrides {
		if o.selector.Matches(labels.Set(request.GetLabels())) {
			matched = append(matched, i)
		}
	}
	return matched
}

func compile(serial uint64, base layer, overrides []override) (*Policy, error) {
	p := &Policy{serial: serial, overrides: overrides, deciders: map[*contract.Method]rule.Decider{}}
	effective := layer{}
	for _, r := range rules {
		name := r.Method().Decision
		patches := make([]setting.Values, len(overrides))
		for i, o := range overrides {
			patches[i] = o.settings[name]
		}
		decider, err := r.Compile(base[name], patches)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		p.deciders[r.Method()] = decider
		effective[name] = withDefaults(r, base[name])
	}
	p.revision = revision(effective, overrides)
	return p, nil
}

func withDefaults(r rule.Rule, given setting.Values) setting.Values {
	values := setting.Values{}
	for _, spec := range r.Specs() {
		values[spec.Path] = spec.Default
	}
	maps.Copy(values, given)
	return values
}

func revision(effective layer, overrides []override) string {
	type digested struct {
		Name, Selector string
		Settings       layer
	}
	layers := []digested{{Name: fmt.Sprint("rules ", rulesVersion), Settings: effective}}
	for _, o := range overrides {
		layers = append(layers, digested{o.name, canonical(o.selector), o.settings})
	}
	encoded, _ := json.Marshal(layers) // Strings always encode, and maps are sorted.
	sum := sha256.Sum256(encoded)
	return hex.EncodeToString(sum[:6])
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
