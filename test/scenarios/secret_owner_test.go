package scenarios

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"github.com/operator-verdict/verdict/clients"
	"github.com/operator-verdict/verdict/clients/secret"
)

var hostedClusterAnnotation = field{"metadata", "annotations", hostedClusterKey}

func TestSecretIsMarkedAsItsOperatorsWatchNeeds(t *testing.T) {
	t.Parallel()
	s := newScenario(t)
	s.azureHostedCluster()
	controlPlane := s.azureControlPlane()
	// Of each operator's Secrets one is there already, and the others are created.
	s.create(s.management, "secret", s.namespace, diskSecret)
	s.create(s.management, "secret", s.namespace, ingressSecret)
	conn := s.connect()

	s.runSecretOperator(conn, secret.ControlPlaneOperator)
	s.runSecretOperator(conn, secret.HyperShiftOperator)

	owners := []metav1.OwnerReference{{
		APIVersion:         "hypershift.openshift.io/v1beta1",
		Kind:               "HostedControlPlane",
		Name:               "oak",
		UID:                controlPlane.created.GetUID(),
		Controller:         new(true),
		BlockOwnerDeletion: new(true),
	}}
	for _, name := range []string{diskSecret, fileSecret} {
		awaitValue(s.secret(name), "cloud.conf", "first-tenant")
		assert.Equal(t, owners, s.secret(name).get().GetOwnerReferences(), name)
	}
	for _, name := range []string{ingressSecret, "azure-image-registry-credentials"} {
		awaitValue(s.secret(name), "azure_tenant_id", "first-tenant")
		assert.Equal(t, s.id+"/oak", s.secret(name).read(hostedClusterAnnotation), name)
		assert.Empty(t, s.secret(name).get().GetOwnerReferences(), name)
	}
}

func TestSecretWriterGivesItsResultAndLetsARunningClusterThroughAnOutage(t *testing.T) {
	t.Parallel()
	s := newScenario(t)
	hosted := s.azureHostedCluster()
	service := s.serve()
	writer := &secret.Writer{Conn: s.dial(service.Addr), Component: secret.HyperShiftOperator}
	management := s.client(s.user(s.management, "hypershift-operator"))
	actions := func() []string {
		result, err := writer.Write(t.Context(), management, hosted.get())
		require.NoError(t, err)
		assert.Positive(t, result.RequeueAfter)
		var actions []string
		for _, change := range result.Changes {
			actions = append(actions, change.Decision.GetAction().String())
		}
		return actions
	}

	assert.Equal(t, []string{"ACTION_APPLY", "ACTION_APPLY", "ACTION_APPLY"}, actions())
	assert.Equal(t, "first-tenant", valueOf(s.secret(ingressSecret), "azure_tenant_id"))
	assert.Equal(t, s.id+"/oak", s.secret(ingressSecret).read(hostedClusterAnnotation))
	actions()
	assert.Len(t, s.writes(), 3, "the second pass writes nothing")

	service.Kill()
	hosted.patch("spec: {platform: {azure: {tenantID: second-tenant}}}")
	assert.Empty(t, actions())
	assert.Len(t, s.writes(), 3)

	newcomer := s.create(s.management, "hosted-cluster", s.id, "elm", s.fixture("azure"))
	_, err := writer.Write(t.Context(), s.management, newcomer.get())
	assert.ErrorIs(t, err, clients.ErrUnavailable, "a cluster without its Secrets has no credentials yet")
}

func TestSecretIsWrittenOnlyForClustersThatThePredicatePasses(t *testing.T) {
	t.Parallel()
	s := newScenario(t)
	s.addNamespace(s.management, s.name("elm"))
	s.served = append(s.served, s.name("elm"))
	const scope = "metadata: {annotations: {example.com/scope: ours}}"
	outside := s.azureHostedCluster()
	inside := s.create(s.management, "hosted-cluster", s.id, "elm", s.fixture("azure"), scope)
	conn := s.connect()
	mgr := s.manager(s.user(s.management, "hypershift-operator"))
	reconciler := secret.Reconciler{
		Conn:       conn,
		Management: mgr,
		Component:  secret.HyperShiftOperator,
		Predicate: predicate.NewPredicateFuncs(func(o client.Object) bool {
			return o.GetAnnotations()["example.com/scope"] == "ours"
		}),
		// With one worker, a later pass about one cluster shows that the other's first is over.
		Options: &controller.Options{MaxConcurrentReconciles: 1},
	}
	require.NoError(t, reconciler.SetupWithManager(mgr))
	s.start(mgr)

	conn.settle(inside, ingressSecret)
	assert.Len(t, s.writes(), 3)
	assert.Empty(t, s.requests(func(r request) bool { return r.ObjectRef.Namespace == s.namespace }))

	outside.patch(scope)
	awaitValue(s.secret(ingressSecret), "azure_tenant_id", "first-tenant")
}
