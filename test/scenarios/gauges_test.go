package scenarios

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
)

// releaseGauge reads one of this process's gauges for the release decision.
func releaseGauge(t *testing.T, name string) int {
	families, err := metrics.Registry.Gather()
	require.NoError(t, err)
	for _, family := range families {
		for _, series := range family.GetMetric() {
			if family.GetName() == name && series.GetLabel()[0].GetValue() == "release" {
				return int(series.GetGauge().GetValue())
			}
		}
	}
	require.Fail(t, "there is no gauge "+name)
	return 0
}

// This does not call t.Parallel, since all operators in the process add to the same gauges.
func TestGaugesEndWithTheirManager(t *testing.T) {
	s := newScenario(t)
	i := releaseIncident(s)
	i.happen()
	service := s.serve()
	reconciler, mgr := s.karpenterOperator(s.dial(service.Addr))
	reconciler.WatchOnly = true
	require.NoError(t, reconciler.SetupWithManager(mgr))
	differing := releaseGauge(t, "verdict_client_differing")
	holding := releaseGauge(t, "verdict_client_holding")
	stop := s.start(mgr)
	s.await("a difference", func() bool { return releaseGauge(t, "verdict_client_differing") == differing+1 })
	service.Kill()
	i.labelled.patch("metadata: {labels: {asked: again}}")
	s.await("a hold", func() bool { return releaseGauge(t, "verdict_client_holding") == holding+1 })

	stop()

	assert.Equal(t, differing, releaseGauge(t, "verdict_client_differing"))
	assert.Equal(t, holding, releaseGauge(t, "verdict_client_holding"))
}
