package server

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/operator-verdict/verdict/internal/testutil/testpki"
)

func TestThePolicyFollowsAConfigMapsSymlinkSwap(t *testing.T) {
	t.Parallel()
	mount := t.TempDir()
	swap := func(settings string) {
		version := t.TempDir()
		writePolicy(version, settings)
		require.NoError(t, os.Symlink(version, filepath.Join(mount, "..data_tmp")))
		require.NoError(t, os.Rename(filepath.Join(mount, "..data_tmp"), filepath.Join(mount, "..data")))
	}
	swap("serial: 1")
	require.NoError(t, os.Symlink("..data/policy.yaml", filepath.Join(mount, "policy.yaml")))
	s := start(t, Config{PolicyFile: filepath.Join(mount, "policy.yaml")})

	swap("serial: 2\nsidecar: {mode: container}")
	s.awaitMetric(t, "verdict_policy_serial 2")
	response, err := askShoot(s.dial(t), "fern")
	require.NoError(t, err)
	assert.EqualValues(t, 2, response.GetPolicy().GetSerial())
	s.awaitMetric(t, `verdict_policy_info{revision="`+response.GetPolicy().GetRevision()+`"} 1`)
	assert.NotContains(t, s.logs(), "WARN")
}

func TestABadFileLeavesTheLastGoodPolicyServing(t *testing.T) {
	t.Parallel()
	for name, spoil := range map[string]func(path string){
		"did you mean": func(path string) { testpki.Write(path, []byte(header+"sidcar: {}")) },
		"is empty":     func(path string) { testpki.Write(path) },
		"no such file": func(path string) { _ = os.Remove(path) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			folder := t.TempDir()
			path := writePolicy(folder, "serial: 3")
			s := start(t, Config{PolicyFile: path})
			spoil(path)
			s.awaitMetric(t, "verdict_policy_load_failures_total 1")
			s.awaitMetric(t, "verdict_policy_load_ok 0")
			assert.Contains(t, s.logs(), name)
			response, err := askShoot(s.dial(t), "fern")
			require.NoError(t, err)
			assert.EqualValues(t, 3, response.GetPolicy().GetSerial())

			_, err = New(Config{PolicyFile: path})
			require.ErrorIs(t, err, ErrConfig, "at start it is an error")

			writePolicy(folder, "serial: 3")
			s.awaitMetric(t, "verdict_policy_load_ok 1")
		})
	}
}

func TestAChangeWithoutANewSerialIsWarnedOf(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	s := start(t, Config{PolicyFile: writePolicy(folder, "serial: 3")})
	writePolicy(folder, "serial: 3\nnode: {removeStale: true}")
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		assert.Contains(c, s.logs(), "the settings changed and the serial did not")
	}, patience, tick)
}
