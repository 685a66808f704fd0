package upstream_test

import (
	"testing"

	core "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/operator-verdict/verdict/clients/shoot"
	"github.com/operator-verdict/verdict/test/upstream/status"
)

func TestTheUserCanEditAnAutoPoolOnceItHasFinished(t *testing.T) {
	p := newProject(t)
	conn := serve(t)
	draft := newShoot("fern", newPool("auto", core.AutoInPlaceUpdate))
	draft.Status.InPlaceUpdates = pending(nil, []string{"auto"})
	draft.Status.Gardener.Version = "v1.155.2"
	s := p.create(t, draft)
	report(t, s, reached(t, s, "auto"))
	edit := func() error {
		edited := reread(t, s)
		edited.Spec.Provider.Workers[0].Machine.Image.Version = new("1877.4.0")
		return garden.client.Update(t.Context(), edited)
	}

	// An older gardenlet leaves the auto list to the Shoot's reconcile, whichever version the Shoot names.
	p.runVerdict(t, shoot.Gardenlet{Conn: conn, SeedName: string(p), Version: "v1.153.4"}, s)
	require.ErrorContains(t, edit(), "currently undergoing an in-place update")

	p.runVerdict(t, shoot.Gardenlet{Conn: conn, SeedName: string(p)}, s)
	assert.Nil(t, reread(t, s).Status.InPlaceUpdates)
	assert.NoError(t, edit())
}

func TestAConfinedEditIsNotRolledOut(t *testing.T) {
	p := newProject(t)
	draft := newShoot("fern", newPool("kept", core.ManualInPlaceUpdate), newPool("slow", core.ManualInPlaceUpdate))
	draft.Spec.Maintenance = &core.Maintenance{ConfineSpecUpdateRollout: new(true)}
	draft.Status.InPlaceUpdates = pending([]string{"kept", "slow"}, nil)
	draft.Status.Credentials = caRotation(core.CARotation{Phase: core.RotationPreparing})
	s := p.create(t, draft)
	report(t, s, reached(t, s, "kept"))

	s.Spec.Provider.Workers = s.Spec.Provider.Workers[:1]
	require.NoError(t, garden.client.Update(t.Context(), s))
	require.EqualValues(t, 1, s.Generation, "the edit leaves the Shoot looking settled")

	answers := p.runVerdict(t, status.New(serve(t), string(p), 1), s)
	after := reread(t, s)
	assert.Equal(t, "ManualPoolsPending", answers["fern"].GetDecision().GetReason())
	assert.Equal(t, []string{"slow"}, listsOf(after).ManualInPlaceUpdate)
	assert.EqualValues(t, 1, after.Generation)
	assert.NotContains(t, after.Annotations, operationKey)
}
