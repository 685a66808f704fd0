package sidecar_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/operator-verdict/verdict/clients"
	"github.com/operator-verdict/verdict/clients/sidecar"
	verdictv1 "github.com/operator-verdict/verdict/gen/verdict/v1"
	"github.com/operator-verdict/verdict/policy"
)

func TestAnOutageCarriesOverOnlyWhatTheDecisionAdded(t *testing.T) {
	for _, version := range []string{"1.27", "1.33"} {
		answered := rendered()
		_, err := (&sidecar.Injector{Conn: engine}).Inject(t.Context(), answered, nil, factsFor(version))
		require.NoError(t, err)

		stored := answered.DeepCopy()
		pod := &stored.Spec.Template.Spec
		pod.InitContainers = append([]corev1.Container{{Name: "prober"}}, pod.InitContainers...)
		ownMinter := corev1.Container{Name: "kms-token-minter", Command: []string{"token-minter"}}
		pod.Containers = append(pod.Containers, ownMinter)
		pod.Volumes = append(pod.Volumes, corev1.Volume{Name: "tmp"})
		for _, list := range [][]corev1.Container{pod.InitContainers, pod.Containers} {
			for i := range list {
				list[i].VolumeMounts = append(list[i].VolumeMounts, corev1.VolumeMount{Name: "tmp", MountPath: "/tmp"})
				list[i].TerminationMessagePolicy = corev1.TerminationMessageFallbackToLogsOnError
			}
		}

		fresh := rendered()
		_, err = (&sidecar.Injector{Conn: away}).Inject(t.Context(), fresh, stored, factsFor(version))
		require.NoError(t, err)
		assert.Equal(t, answered, fresh, version)
	}
}

func TestInAnOutageAWorkloadIsNotWrittenWithoutAMinterThatItNeeds(t *testing.T) {
	for name, c := range map[string]struct {
		platform string
		token    verdictv1.Token
		waits    bool
	}{
		"a cloud token on AWS":              {"AWS", verdictv1.Token_TOKEN_CLOUD, true},
		"an API server token anywhere":      {"KubeVirt", verdictv1.Token_TOKEN_APISERVER, true},
		"a cloud token where there is none": {"AROHCP", verdictv1.Token_TOKEN_CLOUD, false},
	} {
		facts := factsFor("1.33")
		facts.Platform = c.platform
		facts.Tokens = []verdictv1.Token{c.token}
		_, err := (&sidecar.Injector{Conn: away}).Inject(t.Context(), rendered(), rendered(), facts)
		assert.Equal(t, c.waits, clients.IsHold(err), name)
	}
}

func TestInAnOutageThePolicysPlatformsCountOnceTheyAreKnown(t *testing.T) {
	const text = "{apiVersion: verdict/v1, kind: Policy, sidecar: {cloudPlatforms: [KubeVirt]}}"
	onlyKubeVirt, err := policy.Parse("p", []byte(text))
	require.NoError(t, err)
	for platform, waits := range map[string]bool{"AWS": false, "KubeVirt": true} {
		facts := factsFor("1.33")
		facts.Platform = platform
		injector := &sidecar.Injector{Conn: policy.NewEngine(onlyKubeVirt)}
		_, err := injector.Inject(t.Context(), rendered(), nil, facts)
		require.NoError(t, err)

		injector.Conn = away
		_, err = injector.Inject(t.Context(), rendered(), rendered(), facts)
		assert.Equal(t, waits, clients.IsHold(err), platform)
		_, err = injector.Inject(t.Context(), rendered(), nil, facts)
		assert.Equal(t, waits, clients.IsHold(err), "a new workload on %s", platform)
	}
}
