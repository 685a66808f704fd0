package shoot

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAVersionGivesItsMajorAndMinor(t *testing.T) {
	for _, version := range []string{
		"1.33", "v1.33.2", "01.033.0", "1.33.2-rc.1+build-5", "1.33+a-b", "1.33.99999999999999999999",
	} {
		major, minor, ok := parseMajorMinor(version)
		assert.True(t, ok, version)
		assert.Equal(t, []uint64{1, 33}, []uint64{major, minor}, version)
	}
}

func TestAMalformedVersionIsRefused(t *testing.T) {
	for _, version := range []string{
		"", "1", "1.", "1.33.", "1.33.2.1", "1.33.x", "vv1.33", "+1.33", "1.33-", "1.33+", "1.33+a+b", "1.33-a..b",
		"1_0.3", " 1.33", "1.33\n", "1.99999999999999999999",
	} {
		_, _, ok := parseMajorMinor(version)
		assert.False(t, ok, version)
	}
}
