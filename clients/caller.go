package clients

import (
	"fmt"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/operator-verdict/verdict/internal/contract"
)

// The labels that WithOperator adds to each request, for the policy's overrides to select.
// An object's own labels with this prefix are not sent.
const (
	// LabelOperator holds the operator's name, such as "control-plane-operator".
	LabelOperator = contract.CallerLabelPrefix + "operator"
	// LabelVersion holds its version, such as "4.21.5".
	LabelVersion = contract.CallerLabelPrefix + "version"
	// LabelBranch holds the major and minor of its version, such as "4.21".
	LabelBranch = contract.CallerLabelPrefix + "branch"
)

var (
	branchPattern   = regexp.MustCompile(`^[0-9]+\.[0-9]+`)
	notInLabelValue = regexp.MustCompile(`[^-A-Za-z0-9_.]`)
)

// WithOperator says which operator asks, and in which version, so that one service can give
// each release branch its own settings. A leading "v" and a "+" with all after it are dropped.
// A version that does not start with MAJOR.MINOR, such as a commit, gives no LabelBranch.
func WithOperator(name, version string) Option {
	return func(o *options) {
		if name == "" || len(validation.IsValidLabelValue(name)) > 0 {
			o.err = fmt.Errorf("WithOperator needs a name that is a label's value, and %q is not", name)
		}
		o.operatorLabels = map[string]string{LabelOperator: name}
		value := versionLabel(version)
		if value != "" {
			o.operatorLabels[LabelVersion] = value
		}
		if branch := branchPattern.FindString(value); branch != "" {
			o.operatorLabels[LabelBranch] = branch
		}
	}
}

func versionLabel(version string) string {
	value, _, _ := strings.Cut(strings.TrimPrefix(version, "v"), "+")
	value = notInLabelValue.ReplaceAllString(value, "_")
	value = value[:min(len(value), validation.LabelValueMaxLength)]
	return strings.Trim(value, "-_.")
}
