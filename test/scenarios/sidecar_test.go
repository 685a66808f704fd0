package scenarios

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/operator-verdict/verdict/clients"
	"github.com/operator-verdict/verdict/clients/sidecar"
	verdictv1 "github.com/operator-verdict/verdict/gen/verdict/v1"
)

func scenarioAt(t *testing.T, minor string) *scenario {
	return scenarioOn(t, serverByMinor[minor], serverByMinor[minor])
}

func TestSidecarIsStoredWithThePlacementThatTheClusterRuns(t *testing.T) {
	t.Parallel()
	for minor, want := range map[string]string{"1.25": "container", "1.29": "native", "1.34": "native"} {
		t.Run(minor, func(t *testing.T) {
			t.Parallel()
			s := scenarioAt(t, minor)
			r := s.renderer(s.connect())
			assert.Contains(t, r.facts.Versions.Server, "v"+minor+".")

			r.mustPass("ledger")
			r.mustPass("ledger")

			stored := r.stored("ledger")
			assert.Equal(t, want, placement(stored))
			assert.Equal(t,
				[]corev1.VolumeMount{{Name: "cloud-token", MountPath: "/var/run/secrets/openshift/serviceaccount"}},
				stored.Spec.Template.Spec.Containers[0].VolumeMounts)
			assert.EqualValues(t, 1, stored.Generation)
		})
	}
}

func TestSidecarInNativeFormIsRefusedByAnOldCluster(t *testing.T) {
	t.Parallel()
	s := scenarioAt(t, "1.25")
	r := s.renderer(s.connect())
	r.facts.Mode = verdictv1.SidecarMode_SIDECAR_MODE_NATIVE
	deployment := r.fresh("ledger")
	_, err := r.injector.Inject(t.Context(), deployment, nil, r.facts)
	require.NoError(t, err)
	require.Equal(t, "native", placement(deployment))

	err = s.management.Create(t.Context(), deployment)

	assert.True(t, apierrors.IsInvalid(err), "%v", err)
	assert.ErrorContains(t, err, "initContainers[0].startupProbe")
}

func TestSidecarOfAStoredDeploymentMovesToNativeOnce(t *testing.T) {
	t.Parallel()
	for _, minor := range []string{"1.29", "1.34"} {
		t.Run(minor, func(t *testing.T) {
			t.Parallel()
			s := scenarioAt(t, minor)
			conn := s.connect()
			r := s.renderer(conn)
			facts := r.facts
			r.facts.Mode = verdictv1.SidecarMode_SIDECAR_MODE_CONTAINER
			r.mustPass("ledger")
			require.Equal(t, "container", placement(r.stored("ledger")))

			for range 2 {
				stored := r.stored("ledger")
				_, err := r.injector.Inject(t.Context(), stored, stored, facts)
				require.NoError(t, err)
				require.NoError(t, s.management.Update(t.Context(), stored))
				assert.Equal(t, "native", placement(stored))
				assert.EqualValues(t, 2, stored.Generation)
			}

			change, err := sidecar.Decide(t.Context(), conn, r.stored("ledger"), facts)
			require.NoError(t, err)
			assert.Nil(t, change.After, "what the API server fills in is no difference")
		})
	}
}

func TestSidecarStaysAContainerForOneOldKubelet(t *testing.T) {
	t.Parallel()
	s := scenarioAt(t, "1.29") // No other scenario has Nodes there.
	for name, version := range map[string]string{
		"alder": "v1.29.4",
		"birch": "v1.27.16+03a907c",
		"cedar": "v1.29.4",
		"new":   "",
	} {
		s.node(name).patch("status: {nodeInfo: {kubeletVersion: %q}}", version)
	}
	r := s.renderer(s.connect())
	operator := s.user(s.management, "sidecar-kubelets")
	nodes, err := client.New(operator.config, client.Options{})
	require.NoError(t, err)

	r.facts.Versions, err = sidecar.ReadVersions(t.Context(), operator.config, nodes)

	require.NoError(t, err)
	assert.Equal(t, []string{"v1.27.16+03a907c", "v1.29.4"}, r.facts.Versions.Kubelets)
	assert.Equal(t, "KubeletTooOld", r.mustPass("ledger").Decision.GetReason())
	assert.Equal(t, "container", placement(r.stored("ledger")))
}

func TestSidecarRejectionBecomesAnEvent(t *testing.T) {
	t.Parallel()
	s := scenarioAt(t, "1.34")
	r := s.renderer(s.connect())
	r.facts.KubeconfigVolume = "missing"

	_, err := r.pass("ledger")

	require.ErrorIs(t, err, clients.ErrRejected)
	assert.Equal(t, "ledger", s.awaitEvent("VolumeMissing").Regarding.Name)
}
