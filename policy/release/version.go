package release

import (
	"fmt"
	"math"

	"github.com/blang/semver/v4"
)

// minor numbers the minor versions of 4 and 5 in one sequence: 5.y counts as 4.(23+y).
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
		return fmt.Sprintf("5.%d", m-firstOfFive)
	}
	return fmt.Sprintf("4.%d", m)
}

// version is strict semver: three numbers and no "v".
type version struct {
	semver.Version
	// text is how it was written, and valid says whether that parsed.
	text  string
	valid bool
}

// oldestPin is the first release that HyperShift could run at all.
var oldestPin = parseVersion("4.8.0")

func parseVersion(text string) version {
	parsed, err := semver.Parse(text)
	return version{Version: parsed, text: text, valid: err == nil}
}

func (v version) knownMajor() bool { return v.valid && (v.Major == 4 || v.Major == 5) }

func (v version) minor() minor { return minorOf(v.Major, v.Minor) }

// above is full semver order, with 5.y counted as 4.(23+y).
func (v version) above(other version) bool { return v.asFour().GT(other.asFour()) }

func (v version) asFour() semver.Version {
	return semver.Version{Major: 4, Minor: uint64(v.minor()), Patch: v.Patch, Pre: v.Pre}
}
