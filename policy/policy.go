package policy

import (
	"fmt"
	"strconv"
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
	deciders  map[*contract.Method]decider
}

// decider is a rule under a policy, with the revision of what that policy says about it.
type decider struct {
	rule.Decider
	revision string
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

// Revision is a digest of the settings that differ from their defaults, the overrides and
// the version of the rules. Comments, key order and the serial do not change it.
func (p *Policy) Revision() string { return p.revision }

// Serial is the file's serial, or 0 if it has none.
func (p *Policy) Serial() uint64 { return p.serial }

// Warnings names the pairs of overrides that can select one request, and would then give it
// settings that contradict each other. Such a request fails.
func (p *Policy) Warnings() []string {
	const mostWarnings = 20
	var warnings []string
	for _, r := range rules {
		var relevant []int
		for i, o := range p.overrides {
			if len(o.settings[r.Method().Decision]) > 0 {
				relevant = append(relevant, i)
			}
		}
		for n, first := range relevant {
			for _, second := range relevant[n+1:] {
				err := p.checkTogether(r.Method(), []int{first, second})
				if err != nil && canBothMatch(p.overrides[first].selector, p.overrides[second].selector) {
					warnings = append(warnings, err.Error()+"; a request that both select fails")
				}
				if len(warnings) == mostWarnings {
					return warnings
				}
			}
		}
	}
	return warnings
}

// checkTogether fails if overrides that are each valid contradict one another.
func (p *Policy) checkTogether(method *contract.Method, overrides []int) error {
	if len(overrides) < 2 {
		return nil // Parse has checked each one alone.
	}
	err := p.deciders[method].Validate(overrides)
	if err == nil {
		return nil
	}
	var names []string
	for _, i := range overrides {
		if o := p.overrides[i]; len(o.settings[method.Decision]) > 0 {
			names = append(names, strconv.Quote(o.name))
		}
	}
	return fmt.Errorf("under the overrides %s together, %s: %w", strings.Join(names, " and "), method.Decision, err)
}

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
	p := &Policy{serial: serial, overrides: overrides, deciders: map[*contract.Method]decider{}}
	for _, r := range rules {
		name := r.Method().Decision
		patches := make([]setting.Values, len(overrides))
		for i, o := range overrides {
			patches[i] = o.settings[name]
		}
		compiled, err := r.Compile(base[name], patches)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		p.deciders[r.Method()] = decider{compiled, decisionRevision(r, base, overrides)}
	}
	p.revision = revision(base, overrides)
	return p, nil
}
