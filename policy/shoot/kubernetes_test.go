package shoot

import (
	"regexp"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
)

// FuzzParseMajorMinor holds the parser to the grammar of a version, written out whole.
func FuzzParseMajorMinor(f *testing.F) {
	const identifiers = `[0-9A-Za-z-]+(?:\.[0-9A-Za-z-]+)*`
	grammar := regexp.MustCompile(`^v?([0-9]+)\.([0-9]+)(?:\.[0-9]+)?(?:-` + identifiers + `)?(?:\+` + identifiers + `)?$`)
	for _, seed := range []string{
		"1.33", "v1.33.2", "01.033.0", "1.33.2-rc.1+build-5", "1.33+a-b", "", "1", "1.", "1.33.", "1.33.2.1", "1.33.x", "vv1.33", "+1.33",
		"1.33-", "1.33+", "1.33+a+b", "1.33-a..b", "1_0.3", " 1.33", "1.33\n", "1.99999999999999999999", "1.2.99999999999999999999",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, version string) {
		major, minor, ok := parseMajorMinor(version)
		match := grammar.FindStringSubmatch(version)
		if match == nil {
			require.False(t, ok)
			return
		}
		wantMajor, majorErr := strconv.ParseUint(match[1], 10, 64)
		wantMinor, minorErr := strconv.ParseUint(match[2], 10, 64)
		require.Equal(t, majorErr == nil && minorErr == nil, ok)
		require.Equal(t, [2]uint64{wantMajor, wantMinor}, [2]uint64{major, minor})
	})
}
