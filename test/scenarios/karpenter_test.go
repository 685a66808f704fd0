package scenarios

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/operator-verdict/verdict/clients"
	"github.com/operator-verdict/verdict/test/internal/harness"
)

var (
	amiTerms       = field{"spec", "amiSelectorTerms"}
	ec2UserData    = field{"spec", "userData"}
	maxPods        = field{"spec", "kubelet", "maxPods"}
	securityGroups = field{"spec", "securityGroupSelectorTerms"}
	heldSince      = field{"metadata", "annotations", "verdict.release/held-since"}
)

func (k *karpenterControllers) requestUpgrade() {
	k.controlPlane.patch("spec: {releaseImage: %q}", imageOf("4.22.1"))
}

// finishControlPlane ends the upgrade in controlPlaneVersion alone, which comes before versionStatus.
func (k *karpenterControllers) finishControlPlane() {
	k.controlPlane.patch(`status:
  controlPlaneVersion:
    history:
      - {state: Completed, version: 4.22.1, image: %q, startedTime: %[2]q, completionTime: %[2]q}`,
		imageOf("4.22.1"), time.Now().UTC().Format(time.RFC3339))
}

func TestKarpenterDriftsOnceInAnUpgrade(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ edit, maxPods string }{
		"with no edit":                    {"spec: {}", absent},
		"with a kubelet edit in the hold": {"spec: {kubelet: {maxPods: 200}}", "200"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newScenario(t)
			k := s.runningKarpenter(s.connect())

			k.requestUpgrade()
			assert.Positive(t, k.settle().RequeueAfter, "no event marks the end of a hold")
			require.Len(t, k.drifts, 1, "only the spec shows the upgrade")

			setVersions(k.controlPlane, "4.22.1", "Partial 4.22.1", "Completed 4.21.5")
			k.class.patch("%s", c.edit)
			k.settle()
			require.Len(t, k.drifts, 1, "the upgrade is rolling out")

			k.finishControlPlane()
			k.settle()
			require.Len(t, k.drifts, 1, "the control plane is done, and the class's release has not moved")

			setVersions(k.controlPlane, "4.22.1", "Completed 4.22.1", "Completed 4.21.5")
			assert.Zero(t, k.settle())
			assert.Len(t, k.drifts, 2)
			assert.Equal(t, imageOf("4.22.1"), k.class.read(releaseImage))
			assert.Equal(t, "[map[id:ami-4221]]", k.ec2.read(amiTerms))
			assert.Equal(t, k.built.userData, k.ec2.read(ec2UserData))
			assert.Equal(t, c.maxPods, k.ec2.read(maxPods))
			assert.Equal(t, absent, k.ec2.read(heldSince))
		})
	}
}

func TestKarpenterHoldEndsThoughTheUpgradeNeverStarts(t *testing.T) {
	t.Parallel()
	s := newScenario(t)
	k := s.runningKarpenter(s.connect())
	holdFor := func(age time.Duration) {
		since := time.Now().Add(-age).UTC().Format(time.RFC3339)
		k.ec2.patch("metadata: {annotations: {verdict.release/held-since: %q}}", since)
		k.settle()
	}
	k.requestUpgrade()
	k.settle()
	require.NotEqual(t, absent, k.ec2.read(heldSince))

	holdFor(time.Hour)
	require.Len(t, k.drifts, 1, "the limit is an hour and a half")
	holdFor(2 * time.Hour)
	assert.Equal(t, k.built.userData, k.ec2.read(ec2UserData))
	assert.Equal(t, absent, k.ec2.read(heldSince))

	k.token = "second-token"
	k.settle()
	assert.Contains(t, k.ec2.read(ec2UserData), "second-token")
	assert.Equal(t, "[map[id:ami-4215]]", k.ec2.read(amiTerms))
	assert.Len(t, k.drifts, 2)
}

func TestKarpenterRotatesTokensAndEditsSecurityGroupsInAnOutage(t *testing.T) {
	t.Parallel()
	s := newScenario(t)
	service := s.serve()
	k := s.runningKarpenter(s.dial(service.Addr))

	service.Kill()
	k.token = "second-token"
	k.class.patch("spec: {securityGroupSelectorTerms: [{id: sg-0bbb}]}")
	k.settle()

	assert.Contains(t, k.ec2.read(ec2UserData), "second-token")
	assert.Equal(t, "[map[id:sg-0bbb]]", k.ec2.read(securityGroups))
	assert.Len(t, k.drifts, 1)
	assert.Equal(t, k.class.name(), s.awaitEvent("VerdictHolding").Regarding.Name)
}

func TestKarpenterDoesNotDriftInAnOutageDuringAnUpgrade(t *testing.T) {
	t.Parallel()
	s := newScenario(t)
	service := s.serve()
	k := s.runningKarpenter(s.dial(service.Addr))

	service.Kill()
	k.requestUpgrade()
	k.class.patch("spec: {securityGroupSelectorTerms: [{id: sg-0bbb}]}")
	k.settle()
	setVersions(k.controlPlane, "4.22.1", "Completed 4.22.1", "Completed 4.21.5")
	k.settle()
	require.Len(t, k.drifts, 1)
	assert.Equal(t, "[map[id:sg-0bbb]]", k.ec2.read(securityGroups))

	harness.Serve(t, "--listen", service.Addr)
	s.await("the new release's AMI", func() bool {
		k.settle()
		return k.ec2.read(amiTerms) == "[map[id:ami-4221]]"
	})
	assert.Len(t, k.drifts, 2)
}

func TestNewPinnedClassSaysWhyItsGraphCannotBeRead(t *testing.T) {
	t.Parallel()
	for name, run := range map[string]func(*karpenterControllers){
		"in the operator's own controller": func(k *karpenterControllers) {
			_, err := k.build(func() {})
			require.ErrorIs(k.s, err, clients.ErrRejected)
			assert.Zero(k.s, k.built, "there is no release to build from")
		},
		"under the reconciler": func(k *karpenterControllers) {
			k.s.runKarpenterOperator(k.adapter.Conn, k.adapter.Graph)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newScenario(t)
			graph := s.serveGraph()
			graph.down.Store(true)
			k := s.karpenterControllers(s.connect(), "spec: {version: 4.21.2}")
			k.adapter.Graph = graph.client()

			run(k)

			event := s.awaitEvent("GraphUnavailable")
			assert.Equal(t, "Warning", event.Type)
			assert.Contains(t, event.Note, "502 Bad Gateway")
			assert.Equal(t, "False ResolutionFailed", versionResolved(k.class))
			assert.Contains(t, k.class.read(field{"status", "conditions"}), "502 Bad Gateway")
		})
	}
}
