package release_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/tools/events"

	"github.com/operator-verdict/verdict/clients/release"
	verdictv1 "github.com/operator-verdict/verdict/gen/verdict/v1"
	"github.com/operator-verdict/verdict/internal/testutil/testcases"
)

var away = testcases.Failing{Err: status.Error(codes.Unavailable, "connection refused")}

// asked is a control plane at 4.20.9 whose spec asks for a version, with nothing of that in its status.
func asked(t *testing.T, version string) *unstructured.Unstructured {
	return testcases.Object(t, fmt.Sprintf(`
{kind: HostedControlPlane, metadata: {name: a}, spec: {releaseImage: "r:%s"},
 status: {versionStatus: {history: [{state: Completed, version: 4.20.9, image: "r:4.20.9"}]}}}`, version))
}

func runningClass(t *testing.T) *unstructured.Unstructured {
	return testcases.Object(t,
		`{kind: OpenshiftEC2NodeClass, metadata: {name: default}, status: {version: 4.20.9, releaseImage: "r:4.20.9"}}`)
}

func userData(config, token string) string {
	const headers = `[{"name":"Authorization","value":%q},{"name":"TargetConfigVersionHash","value":%q}]`
	return fmt.Sprintf(`{"ignition":{"config":{"merge":[{"httpHeaders":`+headers+`}]}}}`, token, config)
}

func ec2NodeClass(t *testing.T, userData, more string) *unstructured.Unstructured {
	return testcases.Object(t,
		fmt.Sprintf(`{kind: EC2NodeClass, spec: {userData: %q, amiSelectorTerms: [{id: a}], %s}}`, userData, more))
}

func TestAHoldKeepsAllThatKarpenterHashesAndNothingElse(t *testing.T) {
	olderService := testcases.Tampering(engine, func(r *verdictv1.DecideReleaseResponse) {
		r.HoldNodeConfiguration = false
		r.HoldLimit = nil
	})
	for name, conn := range map[string]grpc.ClientConnInterface{
		"with an answer": engine, "in an outage": away, "with a service that does not read the spec": olderService,
	} {
		t.Run(name, func(t *testing.T) {
			karpenter := &release.Karpenter{Conn: conn}
			old := userData("old", "first")
			stored := ec2NodeClass(t, old, "kubelet: {maxPods: 50}, subnetSelectorTerms: [{id: a}]")
			desired := ec2NodeClass(t, userData("new", "second"),
				"tags: {a: b}, securityGroupSelectorTerms: [{id: b}]")

			result, err := karpenter.Hold(t.Context(), asked(t, "4.21.2"), runningClass(t), desired, stored)

			require.NoError(t, err)
			assert.Equal(t, 30*time.Second, result.RequeueAfter)
			want := ec2NodeClass(t, old, "kubelet: {maxPods: 50}, securityGroupSelectorTerms: [{id: b}]")
			assert.Equal(t, want.Object["spec"], desired.Object["spec"])
			assert.Contains(t, desired.GetAnnotations(), "verdict.release/held-since")
		})
	}
}

func TestUserDataGoesThrough(t *testing.T) {
	for name, c := range map[string]struct {
		requested, config string
		heldFor           time.Duration
	}{
		"when only its token has rotated":              {"4.21.2", "old", time.Minute},
		"when no upgrade is asked for":                 {"4.20.9", "new", time.Minute},
		"when an upgrade has not started for too long": {"4.21.2", "new", 91 * time.Minute},
	} {
		for _, conn := range []grpc.ClientConnInterface{engine, away} {
			stored := ec2NodeClass(t, userData("old", "first"), "")
			since := time.Now().Add(-c.heldFor).Format(time.RFC3339)
			stored.SetAnnotations(map[string]string{"verdict.release/held-since": since})
			desired := ec2NodeClass(t, userData(c.config, "second"), "")
			desired.SetAnnotations(stored.GetAnnotations())

			karpenter := &release.Karpenter{Conn: conn}
			_, err := karpenter.Hold(t.Context(), asked(t, c.requested), runningClass(t), desired, stored)

			require.NoError(t, err)
			want := ec2NodeClass(t, userData(c.config, "second"), "")
			assert.Equal(t, want.Object["spec"], desired.Object["spec"], name)
			assert.Empty(t, desired.GetAnnotations(), name)
		}
	}
}

func TestUserDataThatIsBehindItsClassIsHeld(t *testing.T) {
	class := runningClass(t)
	class.SetAnnotations(map[string]string{"hypershift.openshift.io/nodeClassCurrentConfigVersion": "final"})
	stored := ec2NodeClass(t, userData("old", "first"), "")
	desired := ec2NodeClass(t, userData("between", "second"), "")

	_, err := (&release.Karpenter{Conn: engine}).Hold(t.Context(), asked(t, "4.20.9"), class, desired, stored)

	require.NoError(t, err)
	assert.Equal(t, stored.Object["spec"], desired.Object["spec"])
}

func TestAMoveWaitsForItsUserData(t *testing.T) {
	class := runningClass(t)
	require.NoError(t, unstructured.SetNestedField(class.Object, "r:4.20.1", "status", "releaseImage"))
	karpenter := &release.Karpenter{Conn: engine} // It has no Guest, so a write would panic.

	var built string
	_, err := karpenter.Reconcile(t.Context(), asked(t, "4.20.9"), class, func(chosen *verdictv1.Release) error {
		built = chosen.GetImage()
		return assert.AnError
	})

	require.ErrorIs(t, err, assert.AnError)
	assert.Equal(t, "r:4.20.9", built)
}

func TestANewPinThatCannotBeLookedUpIsReportedWhileTheClassGoesOn(t *testing.T) {
	class := runningClass(t)
	class.Object["spec"] = map[string]any{"version": "4.20.99"}
	controlPlane := asked(t, "4.20.9")
	desiredVersion := []string{"status", "versionStatus", "desired", "version"}
	require.NoError(t, unstructured.SetNestedField(controlPlane.Object, "4.20.9", desiredVersion...))
	recorder := events.NewFakeRecorder(1)

	var built string
	_, err := (&release.Karpenter{Conn: engine, Events: recorder}).Reconcile(t.Context(), controlPlane, class,
		func(chosen *verdictv1.Release) error {
			built = chosen.GetImage()
			return nil
		})

	require.ErrorContains(t, err, "pin 4.20.99 needs the release graph")
	assert.Equal(t, "r:4.20.9", built)
	assert.Contains(t, <-recorder.Events, "Warning GraphUnavailable")
}
