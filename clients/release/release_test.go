package release_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/operator-verdict/verdict/clients"
	"github.com/operator-verdict/verdict/clients/release"
	verdictv1 "github.com/operator-verdict/verdict/gen/verdict/v1"
	"github.com/operator-verdict/verdict/internal/testutil/testcases"
	"github.com/operator-verdict/verdict/policy"
)

var engine = policy.NewEngine(policy.Default())

// upgrading has a class at 4.20.1, and a control plane that completed 4.20.9 and has since been sent to two targets.
func upgrading(t *testing.T, since time.Duration) release.Facts {
	return release.Facts{
		NodeClass: testcases.Object(t, `
{apiVersion: karpenter.hypershift.openshift.io/v1, kind: OpenshiftEC2NodeClass,
 metadata: {name: default, generation: 3},
 status: {version: 4.20.1, releaseImage: "r:4.20.1", conditions: [
   {type: Ready, status: "True"},
   {type: VersionResolved, status: "True", reason: VersionResolved, lastTransitionTime: "2026-01-01T00:00:00Z"}]}}`),
		ControlPlane: testcases.Object(t, fmt.Sprintf(`
apiVersion: hypershift.openshift.io/v1beta1
kind: HostedControlPlane
metadata: {name: a, namespace: clusters-a}
status:
  versionStatus: &status
    desired: {version: 4.21.2, image: "r:4.21.2"}
    history:
      - {state: Partial, version: 4.21.2, image: "r:4.21.2", startedTime: %q, completionTime: null}
      - {state: Partial, version: 4.21.1, image: "r:4.21.1", startedTime: %q}
      - {state: Completed, version: 4.20.9, image: "r:4.20.9", startedTime: "2026-01-01T00:00:00Z"}
  controlPlaneVersion: *status`, time.Now().Format(time.RFC3339), time.Now().Add(-since).Format(time.RFC3339))),
		NodeClaims: []client.Object{
			testcases.Object(t, `
{apiVersion: karpenter.sh/v1, kind: NodeClaim,
 metadata: {name: ours}, spec: {nodeClassRef: {name: default}}}`),
			testcases.Object(t, `
{apiVersion: karpenter.sh/v1, kind: NodeClaim,
 metadata: {name: theirs}, spec: {nodeClassRef: {name: gpu}}}`),
		},
	}
}

func TestTheAnswerSetsItsOwnFieldsAndThenNothing(t *testing.T) {
	facts := upgrading(t, time.Minute)
	answer, err := release.Decide(t.Context(), engine, facts)
	require.NoError(t, err)
	testcases.AssertHas(t, answer.After, `
status:
  version: 4.20.9
  releaseImage: r:4.20.9
  conditions:
    - {type: Ready, status: "True", observedGeneration: null}
    - {type: VersionResolved, reason: VersionNotSpecified, observedGeneration: 3,
       lastTransitionTime: "2026-01-01T00:00:00Z"}
    - {type: SupportedVersionSkew, status: "True", observedGeneration: 3}`)
	require.Len(t, answer.NodeClaims, 1)
	assert.True(t, answer.NodeClaims[0].GetReplaced())

	facts.NodeClass = answer.After
	again, err := release.Decide(t.Context(), engine, facts)
	require.NoError(t, err)
	assert.Nil(t, again.After)
}

func TestUserDataIsHeldUntilTheFirstAttemptIsTooOld(t *testing.T) {
	const stored = `{kind: EC2NodeClass, spec: {userData: old, amiSelectorTerms: [{id: old}]}}`
	for name, c := range map[string]struct {
		since        time.Duration
		stored, want string
	}{
		"early in the upgrade":          {time.Minute, stored, "old"},
		"retargeted after two hours":    {2 * time.Hour, stored, "new"},
		"with only one of the two kept": {time.Minute, `{kind: EC2NodeClass, spec: {userData: old}}`, "new"},
	} {
		answer, err := release.Decide(t.Context(), engine, upgrading(t, c.since))
		require.NoError(t, err)
		desired := testcases.Object(t,
			`{kind: EC2NodeClass, spec: {userData: new, amiSelectorTerms: [{id: new}], ipPrefixCount: 2}}`)
		held, err := answer.Hold(desired, testcases.Object(t, c.stored))
		require.NoError(t, err)
		assert.Equal(t, c.want == "old", held, name)
		testcases.AssertHas(t, desired,
			fmt.Sprintf(`spec: {userData: %s, amiSelectorTerms: [{id: %[1]s}], ipPrefixCount: 2}`, c.want))
	}
}

func TestAWrongAnswerIsRefused(t *testing.T) {
	type response = *verdictv1.DecideReleaseResponse
	for want, tamper := range map[string]func(response){
		`the image "evil" is not one that the facts offered`: func(r response) { r.Release.Image = "evil" },
		`the release "4.21.2" with the image "r:4.20.9"`:     func(r response) { r.Release.Version = "4.21.2" },
		`the release "" with the image ""`:                   func(r response) { r.Release = nil },
		"WAIT does not go with its result": func(r response) {
			r.Decision.Action = verdictv1.Action_ACTION_WAIT
		},
		"its action 9": func(r response) { r.Decision.Action = 9 },
		`"Ready=True" is not one that the decision covers`: func(r response) { r.Conditions[0].Type = "Ready" },
		"NodeClaim ours is not its class's": func(r response) {
			r.NodeClaims[0].Release.Image = "evil"
		},
		"about 0 NodeClaims": func(r response) { r.NodeClaims = nil },
	} {
		answer, err := release.Decide(t.Context(), testcases.Tampering(engine, tamper), upgrading(t, time.Minute))
		require.ErrorIs(t, err, clients.ErrBadAnswer, want)
		require.ErrorContains(t, err, want)
		assert.Nil(t, answer.After)
	}
}
