package shoot

import (
	"fmt"
	"regexp"
	"strconv"

	verdictv1 "github.com/operator-verdict/verdict/gen/verdict/v1"
	"github.com/operator-verdict/verdict/internal/fault"
)

// kubernetes is a pool's version and kubelet settings, parsed. Each is the pool's
// own if it has one, and else the Shoot's.
type kubernetes struct {
	major, minor uint64
	kubelet      *verdictv1.Kubelet
	// reserved is the reserved resources as they go into the hash.
	reserved string
}

func readKubernetes(shoot *verdictv1.Shoot, pool int, v *fault.Violations) kubernetes {
	own := shoot.GetPools()[pool].GetKubernetes()
	ownField := fmt.Sprintf("shoot.pools[%d].kubernetes", pool)

	version := shoot.GetKubernetes().GetVersion()
	versionField := "shoot.kubernetes.version"
	if own != nil && own.Version != nil {
		version = own.GetVersion()
		versionField = ownField + ".version"
	}
	major, minor, ok := parseMajorMinor(version)
	if !ok {
		v.Addf(versionField, "%q is not a version; write it like 1.33.2", version)
	}

	kubelet := shoot.GetKubernetes().GetKubelet()
	kubeletField := "shoot.kubernetes.kubelet"
	if own.GetKubelet() != nil {
		kubelet = own.GetKubelet()
		kubeletField = ownField + ".kubelet"
	}
	return kubernetes{major, minor, kubelet, readReserved(kubelet, kubeletField, v)}
}

const identifiers = `[0-9A-Za-z-]+(?:\.[0-9A-Za-z-]+)*`

var versionPattern = regexp.MustCompile(`^v?(\d+)\.(\d+)(?:\.\d+)?(?:-` + identifiers + `)?(?:\+` + identifiers + `)?$`)

// parseMajorMinor allows a leading "v", a missing patch, a prerelease and a build.
func parseMajorMinor(version string) (major, minor uint64, ok bool) {
	match := versionPattern.FindStringSubmatch(version)
	if match == nil {
		return 0, 0, false
	}
	major, majorErr := strconv.ParseUint(match[1], 10, 64)
	minor, minorErr := strconv.ParseUint(match[2], 10, 64)
	return major, minor, majorErr == nil && minorErr == nil
}
