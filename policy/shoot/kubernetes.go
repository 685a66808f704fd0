package shoot

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	verdictv1 "github.com/operator-verdict/verdict/gen/verdict/v1"
	"github.com/operator-verdict/verdict/internal/fault"
)

// kubernetes is a pool's version and kubelet settings, parsed. Each is the pool's
// own if it has one, and else the Shoot's.
type kubernetes struct {
	major, minor uint64
	kubelet      *verdictv1.Kubelet
	reserved     reserved
}

// origin is where a pool's setting came from: the pool at this index, or the Shoot.
type origin int

const fromShoot origin = -1

func (o origin) field(rest string) string {
	if o == fromShoot {
		return "shoot.kubernetes." + rest
	}
	return fmt.Sprintf("shoot.pools[%d].kubernetes.%s", int(o), rest)
}

func readKubernetes(shoot *verdictv1.Shoot, pool int, v *fault.Violations) kubernetes {
	own := shoot.GetPools()[pool].GetKubernetes()
	version, versionFrom := shoot.GetKubernetes().GetVersion(), fromShoot
	if own != nil && own.Version != nil {
		version, versionFrom = own.GetVersion(), origin(pool)
	}
	kubelet, kubeletFrom := shoot.GetKubernetes().GetKubelet(), fromShoot
	if own.GetKubelet() != nil {
		kubelet, kubeletFrom = own.GetKubelet(), origin(pool)
	}

	major, minor, ok := parseMajorMinor(version)
	if !ok {
		v.Addf(versionFrom.field("version"), "%q is not a version; write it like 1.33.2", version)
	}
	return kubernetes{major, minor, kubelet, readReserved(kubelet, kubeletFrom, v)}
}

var prereleaseAndBuild = regexp.MustCompile(`^(?:-[0-9A-Za-z-]+(?:\.[0-9A-Za-z-]+)*)?(?:\+[0-9A-Za-z-]+(?:\.[0-9A-Za-z-]+)*)?$`)

// parseMajorMinor allows a leading "v", a missing patch, a prerelease and a build.
func parseMajorMinor(version string) (major, minor uint64, ok bool) {
	if end := strings.IndexAny(version, "-+"); end >= 0 {
		if !prereleaseAndBuild.MatchString(version[end:]) {
			return 0, 0, false
		}
		version = version[:end]
	}
	first, rest, _ := strings.Cut(strings.TrimPrefix(version, "v"), ".")
	second, patch, hasPatch := strings.Cut(rest, ".")
	major, majorErr := strconv.ParseUint(first, 10, 64)
	minor, minorErr := strconv.ParseUint(second, 10, 64)
	return major, minor, majorErr == nil && minorErr == nil && (!hasPatch || isDigits(patch))
}

func isDigits(text string) bool {
	return text != "" && !strings.ContainsFunc(text, func(r rune) bool { return r < '0' || r > '9' })
}
