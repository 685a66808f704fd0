package deploy_test

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/operator-verdict/verdict/internal/testutil/testpki"
	"github.com/operator-verdict/verdict/test/internal/harness"
)

const poll = 20 * time.Millisecond

// command does a kubelet's part for a pod: it writes each volume into a folder, and
// points the arguments there. moves has pairs of an address in the cluster and its
// stand-in on loopback.
func (c *cluster) command(t *testing.T, binary string, pod *corev1.Pod, moves ...string) *exec.Cmd {
	t.Helper()
	container := pod.Spec.Containers[0]
	folders := map[string]string{}
	require.Empty(t, container.Command, "the image's entrypoint is what runs")
	for _, volume := range pod.Spec.Volumes {
		folders[volume.Name] = t.TempDir()
		for name, content := range c.files(t, pod, volume) {
			testpki.Write(filepath.Join(folders[volume.Name], name), []byte(content))
		}
	}
	for _, mount := range container.VolumeMounts {
		moves = append(moves, "="+mount.MountPath+"/", "="+folders[mount.Name]+"/")
	}
	for _, port := range container.Ports {
		moves = append(moves, fmt.Sprintf("=:%d", port.ContainerPort), "=127.0.0.1:0")
	}
	cmd := exec.Command(binary)
	move := strings.NewReplacer(moves...)
	cmd.Dir = t.TempDir()
	cmd.Env = []string{}
	for _, variable := range container.Env {
		cmd.Env = append(cmd.Env, variable.Name+"="+variable.Value)
	}
	for _, arg := range container.Args {
		arg = move.Replace(arg)
		require.NotRegexp(t, `\.svc|=:`, arg, "an address was not moved to loopback")
		cmd.Args = append(cmd.Args, arg)
	}
	return cmd
}

func (c *cluster) files(t *testing.T, pod *corev1.Pod, volume corev1.Volume) map[string]string {
	t.Helper()
	files := map[string]string{}
	add := func(data map[string]string, items []corev1.KeyToPath) {
		for _, item := range items {
			require.Contains(t, data, item.Key)
			files[item.Path] = data[item.Key]
		}
		for key, content := range data {
			if len(items) == 0 {
				files[key] = content
			}
		}
	}
	configMap := func(name string) map[string]string { return get[corev1.ConfigMap](t, c, pod.Namespace, name).Data }
	secret := func(name string) map[string]string {
		data := map[string]string{}
		for key, content := range get[corev1.Secret](t, c, pod.Namespace, name).Data {
			data[key] = string(content)
		}
		return data
	}
	switch {
	case volume.ConfigMap != nil:
		add(configMap(volume.ConfigMap.Name), volume.ConfigMap.Items)
	case volume.Secret != nil:
		add(secret(volume.Secret.SecretName), volume.Secret.Items)
	default:
		for _, source := range volume.Projected.Sources {
			switch token := source.ServiceAccountToken; {
			case source.ConfigMap != nil:
				add(configMap(source.ConfigMap.Name), source.ConfigMap.Items)
			case source.Secret != nil:
				add(secret(source.Secret.Name), source.Secret.Items)
			default:
				files[token.Path] = c.token(t, pod.Namespace, pod.Spec.ServiceAccountName, token.Audience)
			}
		}
	}
	return files
}

// token returns a service account's token. It is for the API server if audience is empty.
func (c *cluster) token(t *testing.T, namespace, account, audience string) string {
	t.Helper()
	request := &authenticationv1.TokenRequest{
		Spec: authenticationv1.TokenRequestSpec{Audiences: strings.Fields(audience)},
	}
	serviceAccount := get[corev1.ServiceAccount](t, c, namespace, account)
	require.NoError(t, c.SubResource("token").Create(t.Context(), serviceAccount, request))
	return request.Status.Token
}

// kubeconfigOf stands in for the credentials that a pod finds in the cluster.
func (c *cluster) kubeconfigOf(t *testing.T, pod *corev1.Pod) string {
	t.Helper()
	path := t.TempDir() + "/kubeconfig"
	require.NoError(t, clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters: map[string]*clientcmdapi.Cluster{
			"pod": {Server: c.env.Config.Host, CertificateAuthorityData: c.env.Config.CAData},
		},
		AuthInfos: map[string]*clientcmdapi.AuthInfo{
			"pod": {Token: c.token(t, pod.Namespace, pod.Spec.ServiceAccountName, "")},
		},
		Contexts:       map[string]*clientcmdapi.Context{"pod": {Cluster: "pod", AuthInfo: "pod"}},
		CurrentContext: "pod",
	}, path))
	return path
}

// awaitProbes waits until a process passes its pod's three probes.
func awaitProbes(t *testing.T, pod *corev1.Pod, metricsAddr string) {
	t.Helper()
	container := pod.Spec.Containers[0]
	for _, probe := range []*corev1.Probe{container.StartupProbe, container.ReadinessProbe, container.LivenessProbe} {
		port := corev1.ContainerPort{Name: probe.HTTPGet.Port.StrVal, ContainerPort: 8981, Protocol: corev1.ProtocolTCP}
		require.Contains(t, container.Ports, port)
		require.Contains(t, container.Args, "--metrics-listen=:8981")
		require.Eventually(t, func() bool {
			_, err := harness.Get(metricsAddr, probe.HTTPGet.Path)
			return err == nil
		}, harness.Patience, poll, "waiting for %s", probe.HTTPGet.Path)
	}
}
