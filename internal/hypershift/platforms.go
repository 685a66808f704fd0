// Package hypershift holds the names of HyperShift's that both the rules and the clients need.
package hypershift

import "strings"

// HostedClusterAnnotation names, as NAMESPACE/NAME, the HostedCluster that an object belongs to.
const HostedClusterAnnotation = "hypershift.openshift.io/cluster"

// Platforms is HyperShift's platform types, and ARO HCP, which it counts as Azure.
var Platforms = []string{
	"AWS", "GCP", "Azure", "AROHCP", "KubeVirt", "None", "Agent", "IBMCloud", "OpenStack", "PowerVS",
}

// CloudTokenPlatforms is those whose workloads get a cloud token under the default policy.
var CloudTokenPlatforms = []string{"AWS", "Azure", "GCP"}

// MisspeltPlatform returns the known platform that name differs from in letter case only.
// A platform that is new to this build is no error, but "aws" would silently get the answer for one.
func MisspeltPlatform(name string) (string, bool) {
	for _, known := range Platforms {
		if name != known && strings.EqualFold(name, known) {
			return known, true
		}
	}
	return "", false
}
