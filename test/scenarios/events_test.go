package scenarios

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/operator-verdict/verdict/clients"
)

// allowOnlyCoreEvents expects the one refusal from which a recorder learns that.
func (s *scenario) allowOnlyCoreEvents() {
	s.onlyCoreEvents = true
	s.expectedRefusals = []string{"create events"}
}

func TestReconcilerRecordsEventsUnderARoleWithOnlyCoreEvents(t *testing.T) {
	t.Parallel()
	for decision, prepare := range incidents {
		t.Run(decision, func(t *testing.T) {
			t.Parallel()
			s := newScenario(t)
			s.allowOnlyCoreEvents()
			i := prepare(s)
			i.happen()

			i.run(s.connect())

			event := s.awaitEvent(i.reason)
			assert.Equal(t, "verdict-"+decision, event.ReportingController)
			assert.Equal(t, "Normal", event.Type)
			assert.NotEmpty(t, event.Note)
		})
	}
}

func TestRepeatedEventIsCountedUnderARoleWithOnlyCoreEvents(t *testing.T) {
	t.Parallel()
	s := scenarioAt(t, "1.34")
	s.allowOnlyCoreEvents()
	r := s.renderer(s.connect())
	recorder, err := clients.NewEventRecorder(t.Context(), s.user(s.management, "sidecar").config, scheme.Scheme, "cpo")
	require.NoError(t, err)
	r.injector.Events = recorder
	r.facts.KubeconfigVolume = "missing"

	for _, want := range []int{1, 2} {
		_, err := r.pass("ledger")
		require.ErrorIs(t, err, clients.ErrRejected)
		s.await("the rejection to be recorded", func() bool { return len(s.events("VolumeMissing")) == want })
	}

	event := s.events("VolumeMissing")[0]
	assert.Equal(t, "ledger", event.Regarding.Name)
	require.NotNil(t, event.Series, "the second is counted on the first")
	assert.EqualValues(t, 2, event.Series.Count)
}
