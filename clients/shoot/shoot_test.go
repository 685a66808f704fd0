package shoot_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/protojson"

	"github.com/operator-verdict/verdict/clients"
	"github.com/operator-verdict/verdict/clients/shoot"
	verdictv1 "github.com/operator-verdict/verdict/gen/verdict/v1"
	"github.com/operator-verdict/verdict/internal/testutil/testcases"
	"github.com/operator-verdict/verdict/policy"
)

var engine = policy.NewEngine(policy.Default())

// example is examples/shoot.yaml, with pairs of old and new text replaced.
func example(t *testing.T, edits ...string) shoot.Facts {
	s, w, _ := strings.Cut(strings.NewReplacer(edits...).Replace(testcases.Read(t, "examples/shoot.yaml")), "\n---\n")
	return shoot.Facts{Shoot: testcases.Object(t, s), Worker: testcases.Object(t, w)}
}

func TestTheExampleObjectsGiveTheExampleRequest(t *testing.T) {
	request, err := shoot.Request(example(t))
	require.NoError(t, err)
	want := &verdictv1.DecideShootRequest{}
	require.NoError(t, protojson.Unmarshal([]byte(testcases.Read(t, "examples/requests/shoot.json")), want))
	assert.JSONEq(t, protojson.Format(want), protojson.Format(request))
}

func TestEmptyIsNotAbsentAndAQuantityMayBeANumber(t *testing.T) {
	const kubelet = "kubelet: {kubeReserved: {cpu: 0.5}, evictionHard: {}, cpuManagerPolicy: ''}"
	request, err := shoot.Request(example(t, "version: 1.33.2", kubelet, "cpu: 3757", "{}\n#"))
	require.NoError(t, err)
	testcases.AssertContains(t, []byte(`{"worker": {"poolHashes": {}},
		"shoot": {"kubernetes": {"version": null, "kubelet": {
			"kubeReserved": {"cpu": "0.5"}, "systemReserved": null, "evictionHard": {}, "cpuManagerPolicy": ""}}}}`),
		[]byte(protojson.Format(request)))
}

func TestASelfHostedShootHasItsWorkerInKubeSystem(t *testing.T) {
	key, err := shoot.WorkerKey(example(t, "- name: cpu", "- name: cpu\n        controlPlane: {}").Shoot)
	require.NoError(t, err)
	assert.Equal(t, "kube-system/fern", key.String())
}

func TestAnAutoListOutlivesTheManualOne(t *testing.T) {
	change, err := shoot.Decide(t.Context(), engine, example(t, "[cpu]", "[cpu]\n      autoInPlaceUpdate: [web]"))
	require.NoError(t, err)
	testcases.AssertHas(t, change.After, `
metadata: {annotations: {gardener.cloud/operation: reconcile}}
status: {inPlaceUpdates: {pendingWorkerUpdates: {manualInPlaceUpdate: null, autoInPlaceUpdate: [web]}}}`)
}

func TestBadInputNamesTheShootsOwnField(t *testing.T) {
	for _, c := range []struct{ old, replacement, field, problem string }{
		{"1.33.2", "1.x", "spec.kubernetes.version", `"1.x" is not a version; write it like 1.33.2`},
		{"1.33.2", "1.30", "spec.kubernetes.version", "is a number, not a string; write it in quotes"},
		{
			"2026-01-01T03:30:00Z", "today", "status.credentials.rotation.certificateAuthorities.lastInitiationTime",
			"is not a time; write it like 2026-01-01T03:30:00Z",
		},
		{"[cpu]", "cpu", "status.inPlaceUpdates.pendingWorkerUpdates.manualInPlaceUpdate", "must be a list"},
	} {
		_, err := shoot.Decide(t.Context(), engine, example(t, c.old, c.replacement))
		require.ErrorIs(t, err, clients.ErrBadInput)
		assert.EqualError(t, err, "Shoot garden-dev/fern: "+c.field+": "+c.problem)
	}
}

func TestAWrongAnswerIsRefused(t *testing.T) {
	type response = *verdictv1.DecideShootResponse
	for want, tamper := range map[string]func(response){
		`the operation "rotate-ca-start"`: func(r response) { r.OperationUpdate.Operation = "rotate-ca-start" },
		`adds the pool "gpu"`:             func(r response) { r.StatusUpdate.PendingManualPools = []string{"gpu"} },
		"while pools are pending":         func(r response) { r.StatusUpdate.PendingManualPools = []string{"cpu"} },
		"it is about":                     func(r response) { r.Decision.Subject.Namespace = "garden-prod" },
		"its action 9":                    func(r response) { r.Decision.Action = 9 },
		"is not a CamelCase word":         func(r response) { r.Decision.Reason = "a\nb" },
	} {
		change, err := shoot.Decide(t.Context(), testcases.Tampering(engine, tamper), example(t))
		require.ErrorIs(t, err, clients.ErrBadAnswer, want)
		require.ErrorContains(t, err, want)
		assert.Nil(t, change.After)
	}
}
