package clients_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/operator-verdict/verdict/clients"
	"github.com/operator-verdict/verdict/internal/fault"
)

// recordingCluster stores the Node "n" at resourceVersion 7, and records each patch that it is sent.
type recordingCluster struct {
	client.Client
	patches []string
	// statusErr and restErr, if set, fail the patches of the status and of the rest.
	statusErr, restErr error
}

func newCluster() *recordingCluster {
	c := &recordingCluster{}
	record := func(part string, o client.Object, patch client.Patch) {
		if data, err := patch.Data(o); err == nil {
			c.patches = append(c.patches, part+" "+string(data))
		}
	}
	faults := interceptor.Funcs{
		Patch: func(
			ctx context.Context, to client.WithWatch, o client.Object, p client.Patch, options ...client.PatchOption,
		) error {
			record("rest", o, p)
			if c.restErr != nil {
				return c.restErr
			}
			return to.Patch(ctx, o, p, options...)
		},
		SubResourcePatch: func(
			ctx context.Context, to client.Client, part string, o client.Object, p client.Patch,
			options ...client.SubResourcePatchOption,
		) error {
			record(part, o, p)
			if c.statusErr != nil {
				return c.statusErr
			}
			return to.SubResource(part).Patch(ctx, o, p, options...)
		},
	}
	stored := &corev1.Node{}
	stored.Name = "n"
	stored.ResourceVersion = "7"
	c.Client = fake.NewClientBuilder().WithObjects(stored).WithInterceptorFuncs(faults).Build()
	return c
}

func (c *recordingCluster) node(t *testing.T, name string) *corev1.Node {
	node := &corev1.Node{}
	require.NoError(t, c.Get(t.Context(), client.ObjectKey{Name: name}, node))
	return node
}

func setLabel(node *corev1.Node) { node.Labels = map[string]string{"a": "b"} }
func setPhase(node *corev1.Node) { node.Status.Phase = corev1.NodeRunning }

func changeOf(before *corev1.Node, edits ...func(*corev1.Node)) clients.Change {
	after := before.DeepCopy()
	for _, edit := range edits {
		edit(after)
	}
	return clients.Change{Before: before, After: after}
}

func TestAChangeWithoutADifferenceWritesNothing(t *testing.T) {
	cluster := newCluster()
	require.NoError(t, clients.Change{Before: cluster.node(t, "n")}.Write(t.Context(), cluster))
	assert.Empty(t, cluster.patches)
}

func TestAChangeWithoutABeforeCreatesTheObjectAndNeverReplacesOne(t *testing.T) {
	cluster := newCluster()
	after := &corev1.Node{}
	after.Name = "new"
	setLabel(after)
	change := clients.Change{After: after}

	require.NoError(t, change.Write(t.Context(), cluster))
	assert.Equal(t, map[string]string{"a": "b"}, cluster.node(t, "new").Labels)
	assert.Empty(t, after.ResourceVersion, "the Change is not modified")

	err := change.Write(t.Context(), cluster)
	assert.True(t, apierrors.IsAlreadyExists(err), err)
}

func TestTheStatusIsWrittenFirstAndEachPatchNamesTheLatestVersion(t *testing.T) {
	cluster := newCluster()
	change := changeOf(cluster.node(t, "n"), setLabel, setPhase)

	require.NoError(t, change.Write(t.Context(), cluster))

	assert.Equal(t, []string{
		`status {"metadata":{"resourceVersion":"7"},"status":{"phase":"Running"}}`,
		`rest {"metadata":{"labels":{"a":"b"},"resourceVersion":"8"}}`,
	}, cluster.patches)
	assert.Equal(t, corev1.NodeRunning, cluster.node(t, "n").Status.Phase)
	assert.Equal(t, map[string]string{"a": "b"}, cluster.node(t, "n").Labels)
	assert.Equal(t, "7", change.Before.GetResourceVersion(), "Before may belong to a cache")
}

func TestOnlyThePartThatDiffersIsPatched(t *testing.T) {
	for want, edit := range map[string]func(*corev1.Node){
		`status {"metadata":{"resourceVersion":"7"},"status":{"phase":"Running"}}`: setPhase,
		`rest {"metadata":{"labels":{"a":"b"},"resourceVersion":"7"}}`:             setLabel,
	} {
		cluster := newCluster()
		require.NoError(t, changeOf(cluster.node(t, "n"), edit).Write(t.Context(), cluster))
		assert.Equal(t, []string{want}, cluster.patches)
	}
}

func TestAnObjectThatChangedSinceItWasReadIsNotWritten(t *testing.T) {
	cluster := newCluster()
	change := changeOf(cluster.node(t, "n"), setLabel)
	require.NoError(t, cluster.Update(t.Context(), cluster.node(t, "n")))

	err := change.Write(t.Context(), cluster)

	assert.True(t, apierrors.IsConflict(err), err)
	assert.Empty(t, cluster.node(t, "n").Labels)
}

func TestAnObjectWithoutAResourceVersionIsNotWritten(t *testing.T) {
	cluster := newCluster()
	before := cluster.node(t, "n")
	before.ResourceVersion = ""

	err := changeOf(before, setLabel).Write(t.Context(), cluster)

	require.EqualError(t, err, "writing Node n: Node n has no resourceVersion; read it from the cluster first")
	assert.Empty(t, cluster.node(t, "n").Labels)
}

func TestAFailureAfterTheStatusSaysThatTheStatusWasWritten(t *testing.T) {
	cluster := newCluster()
	cluster.restErr = apierrors.NewBadRequest("a webhook said no")

	err := changeOf(cluster.node(t, "n"), setLabel, setPhase).Write(t.Context(), cluster)

	require.EqualError(t, err, "writing Node n: after its status: a webhook said no")
	require.ErrorIs(t, err, fault.ErrStatusWritten)
	assert.True(t, apierrors.IsBadRequest(err), "the cause is kept")
	assert.Equal(t, corev1.NodeRunning, cluster.node(t, "n").Status.Phase)
}

func TestAFailureOfTheFirstPatchLeavesTheObjectAsItWas(t *testing.T) {
	for name, edits := range map[string][]func(*corev1.Node){
		"the status fails":       {setLabel, setPhase},
		"only the labels differ": {setLabel},
	} {
		cluster := newCluster()
		cluster.statusErr = apierrors.NewBadRequest("no")
		cluster.restErr = cluster.statusErr

		err := changeOf(cluster.node(t, "n"), edits...).Write(t.Context(), cluster)

		require.EqualError(t, err, "writing Node n: no", name)
		require.NotErrorIs(t, err, fault.ErrStatusWritten, name)
		assert.Len(t, cluster.patches, 1, name)
	}
}
