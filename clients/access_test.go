package clients_test

import (
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-logr/logr"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"

	"github.com/operator-verdict/verdict/clients"
	"github.com/operator-verdict/verdict/clients/shoot"
	"github.com/operator-verdict/verdict/internal/testutil/testcases"
	"github.com/operator-verdict/verdict/internal/testutil/testpki"
	"github.com/operator-verdict/verdict/server"
)

func TestAccessIsPassedOnFromPodToPod(t *testing.T) {
	pod := &corev1.PodSpec{Containers: []corev1.Container{{Name: "operator"}}}
	clients.Access{}.AddTo(pod)
	require.Equal(t, &corev1.PodSpec{Containers: []corev1.Container{{Name: "operator"}}}, pod, "without an address")
	_, err := clients.Access{}.Dial()
	require.ErrorContains(t, err, "set VERDICT_ADDRESS")

	access := clients.Access{Address: "127.0.0.1:8980", CAConfigMap: "service-ca", CAKey: "bundle.crt"}
	access.AddTo(pod)
	access.AddTo(pod)

	testcases.AssertHas(t, pod, `
containers: [{volumeMounts: [{name: verdict, mountPath: /var/run/secrets/verdict, readOnly: true}]}]
volumes:
  - name: verdict
    projected:
      sources:
        - configMap: {name: service-ca, items: [{key: bundle.crt, path: ca.crt}]}
        - serviceAccountToken: {audience: verdict, path: token}`)
	for _, variable := range pod.Containers[0].Env {
		t.Setenv(variable.Name, variable.Value)
	}
	assert.Equal(t, access, clients.AccessFromEnvironment())
	_, err = access.Dial()
	assert.ErrorContains(t, err, "/var/run/secrets/verdict/ca.crt", "it reads what the volume holds")
}

func TestAKubeconfigsCertificateProvesTheCaller(t *testing.T) {
	t.Parallel()
	ca := testpki.NewCA("ca")
	folder := t.TempDir()
	config := server.Config{TLSClientCA: testpki.Write(filepath.Join(folder, "ca.crt"), ca.PEM)}
	config.TLSCert, config.TLSKey = ca.Issue("verdict", "127.0.0.1").Write(folder, "tls")
	address, _ := serve(t, config, "")

	var inFiles, inline rest.Config
	inFiles.CertFile, inFiles.KeyFile = ca.Issue("gardenlet").Write(folder, "client")
	var err error
	inline.CertData, err = os.ReadFile(inFiles.CertFile)
	require.NoError(t, err)
	inline.KeyData, err = os.ReadFile(inFiles.KeyFile)
	require.NoError(t, err)
	for _, kubeconfig := range []*rest.Config{&inFiles, &inline} {
		conn := dial(t, address, clients.WithCA(config.TLSClientCA), clients.WithKubeconfigCertificate(kubeconfig))
		_, err := ask(conn, nil)
		require.NoError(t, err)
	}
	_, err = clients.Dial(address, clients.WithKubeconfigCertificate(&rest.Config{BearerToken: "t"}))
	assert.ErrorContains(t, err, "no usable client certificate")
}

func TestAnOperatorsVersionBecomesLabels(t *testing.T) {
	t.Parallel()
	address, _ := serve(t, server.Config{}, `
overrides:
  - {name: branch, selector: {matchLabels: {verdict.caller/operator: gardenlet, verdict.caller/branch: "1.155"}}}
  - {name: version, selector: {matchLabels: {verdict.caller/version: 1.155.2}}}`)
	for version, want := range map[string][]string{
		"v1.155.2+abc": {"branch", "version"}, "1.155.0-dev": {"branch"}, "1.15.5": nil, "$Format:%H$": nil, "": nil,
	} {
		info, err := ask(dial(t, address, clients.WithOperator("gardenlet", version)), nil)
		require.NoError(t, err)
		assert.Equal(t, want, info.GetOverrides(), version)
	}
}

func TestMetricsAndLogsNeedNoManager(t *testing.T) {
	t.Parallel()
	address, _ := serve(t, server.Config{}, "")
	registry := prometheus.NewRegistry()
	require.NoError(t, clients.RegisterMetrics(registry))
	require.NoError(t, clients.RegisterMetrics(registry), "a second time")
	var lines strings.Builder
	logger := logr.FromSlogHandler(slog.NewTextHandler(&lines, &slog.HandlerOptions{Level: slog.LevelDebug}))

	facts := shoot.Facts{Shoot: testcases.Object(t, "{kind: Shoot, metadata: {name: fern}}")}
	_, err := shoot.Decide(logr.NewContext(t.Context(), logger), dial(t, address), facts)

	require.NoError(t, err)
	assert.Contains(t, lines.String(), "msg=Decided decision=shoot")
	families, err := registry.Gather()
	require.NoError(t, err)
	var names []string
	for _, family := range families {
		names = append(names, family.GetName())
	}
	assert.Subset(t, names, []string{
		"verdict_grpc_client_started_total", "verdict_grpc_client_handled_total",
		"verdict_grpc_client_handling_seconds",
		"verdict_grpc_client_msg_sent_total", "verdict_grpc_client_msg_received_total",
	})
}
