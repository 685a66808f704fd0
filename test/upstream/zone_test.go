package upstream_test

import (
	"os"
	"os/exec"
	"testing"
	"time"

	core "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/operator-verdict/verdict/test/upstream/status"
)

func TestTheGardenletsHashesFinishAPoolOutsideUTC(t *testing.T) {
	// A process has one time zone, so the test goes on in another.
	if os.Getenv(zoneVariable) == "" {
		child := exec.CommandContext(t.Context(), os.Args[0], "-test.v", "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), zoneVariable+"=Europe/Berlin", "TZ=Europe/Berlin")
		output, err := child.CombinedOutput()
		require.NoError(t, err, "%s", output)
		require.Contains(t, string(output), "--- PASS: "+t.Name())
		return
	}

	p := newProject(t)
	draft := newShoot("fern", newPool("metal", core.ManualInPlaceUpdate))
	draft.Status.InPlaceUpdates = pending([]string{"metal"}, nil)
	draft.Status.Credentials = caRotation(core.CARotation{
		Phase:              core.RotationPreparing,
		LastInitiationTime: new(metav1.Date(2025, time.July, 1, 10, 0, 0, 0, time.UTC)),
	})
	s := reread(t, p.create(t, draft))
	started := s.Status.Credentials.Rotation.CertificateAuthorities.LastInitiationTime
	require.Equal(t, "2025-07-01 12:00:00 +0200 CEST", started.String())
	report(t, s, reached(t, s, "metal"))

	withHashes := status.New(serve(t), string(p), 1)
	withoutHashes := withHashes
	withoutHashes.Hasher = nil
	p.runVerdict(t, withoutHashes, s)
	require.Equal(t, []string{"metal"}, listsOf(reread(t, s)).ManualInPlaceUpdate, "the rule's own hash is in UTC")

	p.runVerdict(t, withHashes, s)
	after := reread(t, s)
	assert.Nil(t, after.Status.InPlaceUpdates)
	assert.EqualValues(t, 2, after.Generation, "the rotation gets its one reconcile")
}
