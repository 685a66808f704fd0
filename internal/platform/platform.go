// Package platform names the platforms of hosted clusters.
package platform

import "strings"

// Known is HyperShift's platform types, and ARO HCP, which it counts as Azure.
var Known = []string{"AWS", "GCP", "Azure", "AROHCP", "KubeVirt", "None", "Agent", "IBMCloud", "OpenStack", "PowerVS"}

// WithCloudToken is those whose workloads get a cloud token under the default policy.
var WithCloudToken = []string{"AWS", "Azure", "GCP"}

// Misspelt returns the known platform that name differs from in letter case only.
// A platform that is new to this build is no error, but "aws" would silently get
// the answer for one.
func Misspelt(name string) (string, bool) {
	for _, known := range Known {
		if name != known && strings.EqualFold(name, known) {
			return known, true
		}
	}
	return "", false
}
