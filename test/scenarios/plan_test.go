package scenarios

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	authenticationv1 "k8s.io/api/authentication/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/operator-verdict/verdict/test/internal/harness"
)

func TestPlanGoesOnWithoutAGardenThatDoesNotAnswer(t *testing.T) {
	s := newScenario(t)
	s.allIncidents()
	hangsUp := httptest.NewTLSServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		panic(http.ErrAbortHandler)
	}))
	defer hangsUp.Close()
	garden := filepath.Join(t.TempDir(), "kubeconfig")
	require.NoError(t, os.WriteFile(garden, s.toJSON(`{
		current-context: garden,
		contexts: [{name: garden, context: {cluster: garden}}],
		clusters: [{name: garden, cluster: {insecure-skip-tls-verify: true, server: "`+hangsUp.URL+`"}}]}`), 0o600))

	p := harness.Start(t, verdict("plan", s.readOnlyFlags(), "--garden-kubeconfig", garden))

	assert.Equal(t, 1, p.Wait(t))
	assert.Regexp(t, `shoot is left out: .*\(garden\)`, p.Output())
	for _, reason := range []string{"CompletedRelease", "ReplacePool", "Owner"} {
		assert.Contains(t, p.Output(), reason)
	}
}

func TestPlanTellsAnAggregatedAPIThatIsAwayFromOneThatIsNotInstalled(t *testing.T) {
	server := ownServer(t, serverSpec{
		minor:      harness.Kubernetes,
		clusterAPI: "v1beta2",
		kinds:      []string{"Machine", "MachineSet", "Worker"},
	})
	s := scenarioOn(t, server, server)
	nodeIncident(s).happen()
	flags := s.readOnlyFlags()

	notInstalled := harness.Start(t, verdict("plan", flags))
	assert.Zero(t, notInstalled.Wait(t))
	assert.Contains(t, notInstalled.Output(), "shoot is left out: the cluster does not serve Shoot")

	// Gardener's API is an aggregated one. Its Service does not exist here, so the API server answers 503.
	api := &unstructured.Unstructured{}
	require.NoError(t, api.UnmarshalJSON(s.toJSON(`{
		apiVersion: apiregistration.k8s.io/v1, kind: APIService, metadata: {name: v1beta1.core.gardener.cloud},
		spec: {group: core.gardener.cloud, version: v1beta1, groupPriorityMinimum: 100, versionPriority: 10,
			service: {namespace: default, name: absent}}}`)))
	require.NoError(t, s.garden.Create(t.Context(), api))
	var away *harness.Process
	s.await("plan to fail", func() bool {
		away = harness.Start(t, verdict("plan", flags))
		return away.Wait(t) == 1
	})
	assert.Contains(t, away.Output(), "shoot is left out: looking for the API of Shoot")
	assert.Contains(t, away.Output(), "ReplacePool")
}

func TestPlanSaysThatItMayNotListTheClaims(t *testing.T) {
	s := newScenario(t)
	s.allIncidents()
	s.expectedRefusals = []string{"list nodeclaims"}
	guest := s.user(s.guest)
	review := &authenticationv1.SelfSubjectReview{}
	require.NoError(t, s.client(guest).Create(t.Context(), review))
	s.grant(s.guest, review.Status.UserInfo.Username, rbacv1.Role{
		TypeMeta:   metav1.TypeMeta{Kind: "ClusterRole"},
		ObjectMeta: metav1.ObjectMeta{Name: s.name("all-but-claims")},
		Rules: []rbacv1.PolicyRule{{
			Verbs:     []string{"list"},
			APIGroups: []string{"", "karpenter.hypershift.openshift.io", "core.gardener.cloud"},
			Resources: []string{"nodes", "openshiftec2nodeclasses", "shoots"},
		}},
	}, "")

	p := harness.Start(t, verdict("plan", s.clusterFlags(s.user(s.management, "read-only"), guest)))

	assert.Equal(t, 1, p.Wait(t))
	assert.Regexp(t, "release is incomplete: nodeclaims.* is forbidden", p.Output())
	assert.Contains(t, p.Output(), "CompletedRelease")
}
