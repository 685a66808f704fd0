package scenarios

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"
)

// editKubeconfig changes the cluster and the credentials of a user's file.
func (s *scenario) editKubeconfig(of user, edit func(*api.Cluster, *api.AuthInfo)) {
	config, err := clientcmd.LoadFromFile(of.kubeconfig)
	require.NoError(s, err)
	context := config.Contexts[config.CurrentContext]
	edit(config.Clusters[context.Cluster], config.AuthInfos[context.AuthInfo])
	require.NoError(s, clientcmd.WriteToFile(*config, of.kubeconfig+".new"))
	require.NoError(s, os.Rename(of.kubeconfig+".new", of.kubeconfig))
}

func (s *scenario) setCredentials(of user, credentials api.AuthInfo) {
	s.editKubeconfig(of, func(_ *api.Cluster, old *api.AuthInfo) { *old = credentials })
}

// guestToken returns the token of a new service account that may label Nodes, and what revokes it.
func (s *scenario) guestToken() (token string, revoke func()) {
	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: s.id, Name: unique("account")}}
	require.NoError(s, s.guest.Create(s.Context(), account))
	role := rbacv1.Role{
		TypeMeta:   metav1.TypeMeta{Kind: "ClusterRole"},
		ObjectMeta: metav1.ObjectMeta{Name: "label-nodes"},
		Rules: []rbacv1.PolicyRule{
			{APIGroups: []string{""}, Resources: []string{"nodes"}, Verbs: []string{"list", "watch", "patch"}},
			{APIGroups: []string{"events.k8s.io"}, Resources: []string{"events"}, Verbs: []string{"create", "patch"}},
		},
	}
	s.grant(s.guest, "system:serviceaccount:"+s.id+":"+account.Name, role, "")
	request := &authenticationv1.TokenRequest{}
	require.NoError(s, s.guest.SubResource("token").Create(s.Context(), account, request))
	return request.Status.Token, func() { require.NoError(s, s.guest.Delete(s.Context(), account)) }
}

func oidc(issuer, idToken string) api.AuthInfo {
	return api.AuthInfo{AuthProvider: &api.AuthProviderConfig{Name: "oidc", Config: map[string]string{
		"idp-issuer-url": issuer, "client-id": "verdict", "id-token": idToken, "refresh-token": "first",
	}}}
}

// issuer gives one ID token for the refresh token "first".
func (s *scenario) issuer(idToken string) string {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /.well-known/openid-configuration", func(w http.ResponseWriter, r *http.Request) {
		_, _ = fmt.Fprintf(w, `{"token_endpoint": "http://%s/token"}`, r.Host)
	})
	mux.HandleFunc("POST /token", func(w http.ResponseWriter, r *http.Request) {
		assert.Equal(s, "first", r.FormValue("refresh_token"))
		w.Header().Set("Content-Type", "application/json")
		_, _ = fmt.Fprintf(w, `{"access_token": "unused", "id_token": %q, "refresh_token": "second"}`, idToken)
	})
	server := httptest.NewServer(mux)
	s.Cleanup(server.Close)
	return server.URL
}

func TestOperateIsNotReadyWithARevokedTokenAndTakesTheNext(t *testing.T) {
	s := newScenario(t)
	i := nodeIncident(s)
	guest := s.user(s.guest)
	token, revoke := s.guestToken()
	issuer := s.issuer("unused")
	s.setCredentials(guest, oidc(issuer, token))
	management := s.user(s.management, "config-operator-management", "operate-lease")
	p := s.operate(verdict("operate", s.clusterFlags(management, guest), "--only=node", "--apply=node"))

	revoke()
	p.awaitNotReady()

	token, _ = s.guestToken()
	s.setCredentials(guest, oidc(issuer, token))
	i.happen()
	i.awaitFix()
	s.await("/readyz", p.isReady)
}

func TestOperateFollowsItsKubeconfig(t *testing.T) {
	s := newScenario(t)
	i := nodeIncident(s)
	guest := s.user(s.guest, "config-operator-guest")
	management := s.user(s.management, "config-operator-management", "operate-lease")
	caFile := filepath.Join(t.TempDir(), "ca.crt")
	require.NoError(t, os.WriteFile(caFile, guest.config.CAData, 0o600))
	s.editKubeconfig(guest, func(cluster *api.Cluster, _ *api.AuthInfo) {
		*cluster = api.Cluster{Server: cluster.Server, CertificateAuthority: caFile}
	})
	p := s.operate(verdict("operate", s.clusterFlags(management, guest), "--only=node", "--apply=node"))

	require.NoError(t, os.WriteFile(caFile, management.config.CAData, 0o600))
	p.Await(t, "Not ready.*unknown authority")
	assert.False(t, p.isReady())

	require.NoError(t, os.WriteFile(caFile, guest.config.CAData, 0o600))
	s.setCredentials(guest, api.AuthInfo{Token: "unknown"})
	i.happen()
	p.Await(t, "Reconciler error.*(Unauthorized|provide credentials)")

	next := s.user(s.guest, "config-operator-guest").config
	s.setCredentials(guest, api.AuthInfo{ClientCertificateData: next.CertData, ClientKeyData: next.KeyData})
	i.awaitFix()
	s.await("/readyz", p.isReady)

	s.editKubeconfig(guest, func(cluster *api.Cluster, _ *api.AuthInfo) { cluster.Server = management.config.Host })
	i.labelled.patch("metadata: {labels: {%s: null}}", syncerKey)
	p.Await(t, "the last good one stays.*takes a restart")
	i.awaitFix()
}

// asContext gives a user's context a name, and leaves the file without a current one.
func (s *scenario) asContext(of user, name string) string {
	config, err := clientcmd.LoadFromFile(of.kubeconfig)
	require.NoError(s, err)
	context := config.Contexts[config.CurrentContext]
	require.NoError(s, clientcmd.WriteToFile(api.Config{
		Clusters:  map[string]*api.Cluster{name: config.Clusters[context.Cluster]},
		AuthInfos: map[string]*api.AuthInfo{name: config.AuthInfos[context.AuthInfo]},
		Contexts:  map[string]*api.Context{name: {Cluster: name, AuthInfo: name}},
	}, of.kubeconfig))
	return of.kubeconfig
}

func TestPlanAndOperateTakeContextsFromAKubeconfigList(t *testing.T) {
	s := newScenario(t)
	nodeIncident(s).happen()
	list := s.asContext(s.user(s.management, "read-only"), "hub") + ":" +
		filepath.Join(t.TempDir(), "missing") + ":" + s.asContext(s.user(s.guest, "read-only"), "oak")
	flags := []string{"--context=hub", "--guest-context=oak", "--control-plane-namespace", s.namespace}

	plan := verdict("plan", flags)
	plan.Env = []string{"KUBECONFIG=" + list}
	output, err := plan.CombinedOutput()
	require.NoError(t, err, string(output))
	assert.Regexp(t, "alder.*ReplacePool", string(output))

	p := s.operate(verdict("operate", flags, "--kubeconfig", list, "--only=node"))
	p.awaitMetric(`verdict_client_differing{decision="node"}`, 1)

	output, err = verdict("plan", flags, "--kubeconfig", list, "--garden-context=elm").CombinedOutput()
	require.EqualError(t, err, "exit status 2")
	assert.Contains(t, string(output), `it has no context "elm"`)
}

func TestPlanRefreshesAnExpiredOIDCTokenAndSavesTheNext(t *testing.T) {
	s := newScenario(t)
	nodeIncident(s).happen()
	guest := s.user(s.guest)
	token, _ := s.guestToken()
	expired := "e30." + base64.RawURLEncoding.EncodeToString([]byte(`{"exp": 1}`)) + ".unsigned"
	s.setCredentials(guest, oidc(s.issuer(token), expired))

	// The token may list only Nodes, so the status is not that of a whole plan.
	output, _ := verdict("plan", nil, "--kubeconfig", s.user(s.management, "read-only").kubeconfig,
		"--guest-kubeconfig", guest.kubeconfig, "--control-plane-namespace", s.namespace).CombinedOutput()

	assert.Regexp(t, "alder.*ReplacePool", string(output))
	saved, err := os.ReadFile(guest.kubeconfig)
	require.NoError(t, err)
	assert.Contains(t, string(saved), "refresh-token: second")
}
