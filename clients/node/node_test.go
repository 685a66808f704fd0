package node_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/operator-verdict/verdict/clients"
	"github.com/operator-verdict/verdict/clients/node"
	verdictv1 "github.com/operator-verdict/verdict/gen/verdict/v1"
	"github.com/operator-verdict/verdict/internal/testutil/testcases"
	"github.com/operator-verdict/verdict/policy"
)

var engine = policy.NewEngine(policy.Default())

// guest has the nodes n0, n1 and so on, in the pools p0 and p1 by turns.
func guest(t *testing.T, nodes int) node.Facts {
	facts := node.Facts{Namespace: "a"}
	machine := testcases.Object(t, `{kind: Machine, metadata: {namespace: a}}`)
	for i := range nodes {
		name := fmt.Sprint("n", i)
		m := machine.DeepCopy()
		m.SetName(name)
		m.SetLabels(map[string]string{"pool": fmt.Sprint("p", i%2)})
		require.NoError(t, unstructured.SetNestedField(m.Object, name, "status", "nodeRef", "name"))
		facts.Nodes = append(facts.Nodes, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}})
		facts.Machines = append(facts.Machines, m)
	}
	for _, pool := range []string{"p0", "p1"} {
		facts.MachineSets = append(facts.MachineSets, testcases.Object(t, fmt.Sprintf(
			`{kind: MachineSet, metadata: {namespace: a, name: %s}, spec: {selector: {matchLabels: {pool: %s}}}}`,
			pool, pool)))
	}
	return facts
}

func reasons(changes []clients.Change) map[string]int {
	counts := map[string]int{}
	for _, change := range changes {
		counts[change.Decision.GetReason()]++
	}
	return counts
}

func TestManyNodesTakeSeveralCallsAndNoneLosesAnInPlaceSet(t *testing.T) {
	facts := guest(t, 6000)
	facts.MachineSets = append(facts.MachineSets, testcases.Object(t, `
{kind: MachineSet, metadata: {namespace: a, name: metal,
   annotations: {hypershift.openshift.io/nodePoolTargetConfigVersion: ""}},
 spec: {selector: {matchExpressions: [{key: pool, operator: In, values: [p1]}]}}}`))
	calls := 0
	counting := testcases.Tampering(engine, func(*verdictv1.DecideNodeLabelsResponse) { calls++ })
	changes, err := node.Decide(t.Context(), counting, facts)
	require.NoError(t, err)
	assert.Equal(t, 2, calls)
	assert.Equal(t, map[string]int{"ReplacePool": 3000, "InPlacePool": 3000}, reasons(changes))
	assert.Equal(t, map[string]string{"hypershift.openshift.io/nodepool-globalps-enabled": "true"},
		changes[0].After.(*corev1.Node).Labels)
}

func TestAnotherGuestsMachinesDoNotCount(t *testing.T) {
	facts := guest(t, 1)
	facts.Namespace = "b"
	changes, err := node.Decide(t.Context(), engine, facts)
	require.NoError(t, err)
	assert.Equal(t, map[string]int{"MachineNotLinked": 1}, reasons(changes))
}

func TestAMalformedSetWithholdsOnlyTheNodesThatItMaySelect(t *testing.T) {
	facts := guest(t, 2)
	facts.MachineSets = append(facts.MachineSets, testcases.Object(t, `
{kind: MachineSet, metadata: {namespace: a, name: odd},
 spec: {selector: {matchLabels: {pool: p1}, matchExpressions: [{key: k, operator: Near}]}}}`))
	changes, err := node.Decide(t.Context(), engine, facts)
	require.ErrorIs(t, err, clients.ErrBadInput)
	require.ErrorContains(t, err, "MachineSet a/odd: spec.selector.matchExpressions")
	require.Len(t, changes, 1)
	assert.Equal(t, "n0", changes[0].After.GetName())
}

func TestAWrongAnswerIsRefusedForEveryNode(t *testing.T) {
	type response = *verdictv1.DecideNodeLabelsResponse
	for want, tamper := range map[string]func(response){
		"it is about 1 nodes":     func(r response) { r.Nodes = r.Nodes[:1] },
		`it is about "Node a/n1"`: func(r response) { r.Nodes[0], r.Nodes[1] = r.Nodes[1], r.Nodes[0] },
		"its action 9":            func(r response) { r.Nodes[1].Decision.Action = 9 },
		"NONE does not go":        func(r response) { r.Nodes[1].Decision.Action = verdictv1.Action_ACTION_NONE },
		"is not a valid label":    func(r response) { r.Nodes[1].SetLabels[0].Key = "not valid" },
	} {
		changes, err := node.Decide(t.Context(), testcases.Tampering(engine, tamper), guest(t, 2))
		require.ErrorIs(t, err, clients.ErrBadAnswer, want)
		require.ErrorContains(t, err, want)
		assert.Empty(t, changes)
	}
}
