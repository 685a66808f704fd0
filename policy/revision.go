package policy

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"

	"github.com/operator-verdict/verdict/policy/internal/rule"
	"github.com/operator-verdict/verdict/policy/internal/setting"
)

// rulesVersion is part of every revision. Raise it with any change to an answer or a default,
// so that equal revisions keep meaning equal answers.
const rulesVersion = 2

// lastChanged has the version of the rules in which each decision's answers last changed.
var lastChanged = map[string]int{"sidecar": 2, "release": 2, "node": 2, "shoot": 2, "secret": 2}

func versionOf(decision string) int { return cmp.Or(lastChanged[decision], rulesVersion) }

// digested is one layer of a policy, as it goes into a revision. It has nothing that a file leaves
// out or leaves at its default, so a build with one more setting or decision gives the same revision.
type digested struct {
	Name, Selector string
	Settings       layer
}

func revision(base layer, overrides []override) string {
	layers := []digested{{Name: fmt.Sprint("rules ", rulesVersion), Settings: layer{}}}
	for _, r := range rules {
		if changed := withoutDefaults(r, base); len(changed) > 0 {
			layers[0].Settings[r.Method().Decision] = changed
		}
	}
	for _, o := range overrides {
		given := maps.Clone(o.settings)
		maps.DeleteFunc(given, func(_ string, values setting.Values) bool { return len(values) == 0 })
		layers = append(layers, digested{o.name, canonical(o.selector), given})
	}
	return digestOf(layers)
}

// decisionRevision leaves out all that cannot change this decision's answers.
func decisionRevision(r rule.Rule, base layer, overrides []override) string {
	name := r.Method().Decision
	layers := []digested{{Name: fmt.Sprint("rules ", versionOf(name)), Settings: layer{name: withoutDefaults(r, base)}}}
	for _, o := range overrides {
		if values := o.settings[name]; len(values) > 0 {
			layers = append(layers, digested{Selector: canonical(o.selector), Settings: layer{name: values}})
		}
	}
	return digestOf(layers)
}

func withoutDefaults(r rule.Rule, base layer) setting.Values {
	changed := setting.Values{}
	for _, spec := range r.Specs() {
		if value, given := base[r.Method().Decision][spec.Path]; given && !value.Equal(spec.Default) {
			changed[spec.Path] = value
		}
	}
	return changed
}

func digestOf(layers []digested) string {
	encoded, _ := json.Marshal(layers) // Strings always encode, and maps are sorted.
	sum := sha256.Sum256(encoded)
	return hex.EncodeToString(sum[:6])
}
