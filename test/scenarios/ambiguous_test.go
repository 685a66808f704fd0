package scenarios

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/operator-verdict/verdict/clients/secret"
)

func TestTwoHostedClustersWithOneNamespaceGetNoSecretsUntilOneGoes(t *testing.T) {
	t.Parallel()
	s := newScenario(t)
	s.namespace = s.name("old-oak")
	s.served = []string{s.namespace}
	s.addNamespace(s.management, s.namespace)
	s.create(s.management, "hosted-cluster", s.id, "old-oak", s.fixture("azure"))
	twin := s.create(s.management, "hosted-cluster", s.id, "old.oak", s.fixture("azure"))

	s.runSecretOperator(s.connect(), secret.HyperShiftOperator)

	s.await("an Event on each", func() bool { return len(s.events("VerdictBadInput")) >= 2 })
	assert.Contains(t, s.awaitEvent("VerdictBadInput").Note,
		"another HostedCluster has the same control plane namespace, "+s.namespace)
	assert.Empty(t, s.writes())

	require.NoError(t, s.management.Delete(t.Context(), twin.get()))
	s.secret(ingressSecret).await(hostedClusterAnnotation, s.id+"/old-oak")
}

func TestTwoControlPlanesInOneNamespaceDecideNothingUntilOneGoes(t *testing.T) {
	t.Parallel()
	for _, decision := range []string{"node", "release", "secret"} {
		t.Run(decision, func(t *testing.T) {
			t.Parallel()
			s := newScenario(t)
			i := incidents[decision](s)
			if decision == "node" {
				s.controlPlane()
			}
			twin := s.create(s.management, "control-plane", s.namespace, "elm")
			i.happen()

			i.run(s.connect())

			assert.Contains(t, s.awaitEvent("VerdictBadInput").Note, "HostedControlPlane")
			assert.Empty(t, s.writes())
			require.NoError(t, s.management.Delete(t.Context(), twin.get()))
			i.awaitFix()
		})
	}
}
