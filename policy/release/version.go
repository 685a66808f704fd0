package release

import (
	"math"
	"strconv"

	"github.com/blang/semver/v4"
)

// minor places a minor version on one line: 5.y counts as 4.(23+y).
type minor uint64

const firstOfFive = 23

func minorOf(major, y uint64) minor {
	if major == 5 {
		return minor(firstOfFive + min(y, math.MaxUint64-firstOfFive))
	}
	return minor(y)
}

func (m minor) String() string {
	if m >= firstOfFive {
		return "5." + strconv.FormatUint(uint64(m-firstOfFive), 10)
	}
	return "4." + strconv.FormatUint(uint64(m), 10)
}

// version is strict semver: three numbers and no "v".
type version struct{ semver.Version }

// oldestPin is the first release that HyperShift could run at all.
var oldestPin = version{semver.Version{Major: 4, Minor: 8}}

func parseVersion(text string) (version, bool) {
	parsed, err := semver.Parse(text)
	return version{parsed}, err == nil
}

func (v version) knownMajor() bool { return v.Major == 4 || v.Major == 5 }

func (v version) minor() minor { return minorOf(v.Major, v.Minor) }

// above is full semver order, with 5.y counted as above.
func (v version) above(other version) bool {
	v.Major, v.Minor, other.Major, other.Minor = 4, uint64(v.minor()), 4, uint64(other.minor())
	return v.GT(other.Version)
}
