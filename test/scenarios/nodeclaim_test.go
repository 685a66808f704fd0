package scenarios

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/operator-verdict/verdict/clients"
	"github.com/operator-verdict/verdict/clients/release"
)

// ownLoop is a Karpenter operator that calls the reconciler from its own loop, halfway through an upgrade.
func (s *scenario) ownLoop() (reconciler release.Reconciler, controlPlane, class object) {
	controlPlane = s.controlPlane()
	class = s.nodeClass("following")
	controlPlane.patch("spec: {releaseImage: %q}", imageOf("4.22.1"))
	setVersions(controlPlane, "4.22.1", "Partial 4.22.1", "Completed 4.21.5")
	class.patch("status: {version: 4.21.5, releaseImage: %q}", imageOf("4.21.5"))
	reconciler, mgr := s.karpenterOperator(s.connect())
	s.start(mgr)
	return reconciler, controlPlane, class
}

func TestNodeClaimIsReplacedOnlyOnceTheUpgradeIsComplete(t *testing.T) {
	t.Parallel()
	s := newScenario(t)
	reconciler, controlPlane, class := s.ownLoop()
	classRef := "spec: {nodeClassRef: {name: " + class.name() + "}}"
	claim := s.create(s.guest, "node-claim", "", s.name("claim"), classRef).get()

	answer, err := reconciler.ForNodeClaim(t.Context(), claim)
	require.NoError(t, err)
	assert.Equal(t, imageOf("4.21.5"), answer.GetRelease().GetImage())
	assert.False(t, answer.GetReplaced())

	setVersions(controlPlane, "4.22.1", "Completed 4.22.1", "Completed 4.21.5")
	s.await("the claim to be replaced", func() bool {
		answer, err = reconciler.ForNodeClaim(t.Context(), claim)
		require.NoError(t, err)
		return answer.GetReplaced()
	})
	assert.Equal(t, imageOf("4.22.1"), answer.GetRelease().GetImage())

	orphan := s.create(s.guest, "node-claim", "", s.name("orphan"), "spec: {nodeClassRef: {name: gone}}")
	_, err = reconciler.ForNodeClaim(t.Context(), orphan.get())
	require.ErrorIs(t, err, clients.ErrBadInput)
	assert.Empty(t, s.attempts())
}

func TestNodeConfigurationIsHeldUntilTheUpgradeIsComplete(t *testing.T) {
	t.Parallel()
	s := newScenario(t)
	reconciler, controlPlane, class := s.ownLoop()
	ec2 := s.create(s.guest, "ec2-node-class", "", class.name())
	userData := ec2.history(field{"spec", "userData"})
	amis := ec2.history(field{"spec", "amiSelectorTerms"})
	render := func() (held bool) {
		stored := ec2.get()
		desired := ec2.get()
		require.NoError(t, unstructured.SetNestedField(desired.Object, "second", "spec", "userData"))
		terms := []any{map[string]any{"id": "ami-0bbb"}}
		require.NoError(t, unstructured.SetNestedSlice(desired.Object, terms, "spec", "amiSelectorTerms"))
		answer, err := reconciler.ForClass(t.Context(), class.name())
		require.NoError(t, err)
		held, err = answer.Hold(desired, stored)
		require.NoError(t, err)
		require.NoError(t, s.guest.Update(t.Context(), desired))
		return held
	}

	assert.True(t, render())
	assert.Equal(t, "1", ec2.read(generation))

	setVersions(controlPlane, "4.22.1", "Completed 4.22.1", "Completed 4.21.5")
	s.await("the hold to end", func() bool { return !render() })
	assert.Equal(t, []string{"first", "second"}, userData())
	assert.Equal(t, []string{"[map[id:ami-0aaa]]", "[map[id:ami-0bbb]]"}, amis())
}
