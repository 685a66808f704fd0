package contract

import (
	"maps"
	"strings"
)

// CallerLabelPrefix starts the labels that say who asks. No object can set one.
const CallerLabelPrefix = "verdict.caller/"

// RequestLabels merges objects' labels for a request, each map over those before it.
// It leaves out the caller's labels, or whoever may edit an object could pose as another operator.
func RequestLabels(objectLabels ...map[string]string) map[string]string {
	merged := map[string]string{}
	for _, labels := range objectLabels {
		maps.Copy(merged, labels)
	}
	maps.DeleteFunc(merged, func(key, _ string) bool { return strings.HasPrefix(key, CallerLabelPrefix) })
	return merged
}
