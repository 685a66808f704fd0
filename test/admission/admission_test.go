// Package admission shows on a real API server that what it admitted before `verdict inject`,
// it admits after, unless inject refuses and says why.
package admission

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/go-logr/logr"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/operator-verdict/verdict/test/internal/harness"
)

const (
	seed = 1
	pods = 200
	// quotaNamespace has a quota that asks every container for limits.
	quotaNamespace = "quota"
	limitsPolicy   = `{apiVersion: verdict/v1, kind: Policy,
  sidecar: {limits: {controlPlane: {cpu: 50m, memory: 64Mi}, csi: {cpu: 50m, memory: 64Mi}}}}`
)

// namespaces each enforce one version of one level. The older versions have fewer controls.
var namespaces = []struct{ name, level, version string }{
	{"privileged", "privileged", "latest"},
	{"baseline", "baseline", "latest"},
	{"restricted", "restricted", "latest"},
	{"restricted-21", "restricted", "v1.21"},
	{"restricted-18", "restricted", "v1.18"},
	{quotaNamespace, "baseline", "latest"},
}

func TestWhatWasAdmittedBeforeInjectIsAdmittedAfter(t *testing.T) {
	cluster := startCluster(t)
	policy := filepath.Join(t.TempDir(), "policy.yaml")
	require.NoError(t, os.WriteFile(policy, []byte(limitsPolicy), 0o600))
	admit := func(pod *corev1.Pod, namespace string) error {
		pod = pod.DeepCopy()
		pod.Namespace = namespace
		return cluster.Create(t.Context(), pod, client.DryRunAll)
	}

	random := newGenerator(seed)
	kept := map[string]int{}
	forbidden := map[string]int{}
	refused := 0
	for i := range pods {
		before := random.pod()
		flags := random.flags()
		limited := random.chance(50)
		if limited {
			flags = append(flags, "--policy", policy)
		}
		after := inject(t, before, flags)
		if after == nil {
			refused++
			continue
		}
		for _, namespace := range namespaces {
			if namespace.name == quotaNamespace && !limited {
				continue
			}
			if admit(before, namespace.name) != nil {
				forbidden[namespace.name]++
				continue
			}
			require.NoError(t, admit(after, namespace.name),
				"pod %d in %s, with %v: %s", i, namespace.name, flags, encode(t, before))
			kept[namespace.name]++
		}
	}

	t.Logf("refused by inject: %d; admitted before and after: %v; forbidden before: %v", refused, kept, forbidden)
	assert.Less(t, refused, pods/4, "refusing everything would keep the promise too")
	for _, namespace := range namespaces[1:] {
		assert.Greater(t, kept[namespace.name], pods/10, namespace.name)
		assert.Greater(t, forbidden[namespace.name], forbidden["privileged"], "%s enforces nothing", namespace.name)
	}
}

func startCluster(t *testing.T) client.Client {
	log.SetLogger(logr.Discard())
	env := harness.APIServer(harness.Kubernetes)
	config, err := env.Start()
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, env.Stop()) })
	config.WarningHandler = rest.NoWarnings{}
	cluster, err := client.New(config, client.Options{})
	require.NoError(t, err)
	for _, namespace := range namespaces {
		labels := map[string]string{
			"pod-security.kubernetes.io/enforce":         namespace.level,
			"pod-security.kubernetes.io/enforce-version": namespace.version,
		}
		meta := metav1.ObjectMeta{Name: namespace.name, Labels: labels}
		require.NoError(t, cluster.Create(t.Context(), &corev1.Namespace{ObjectMeta: meta}))
	}

	hard := corev1.ResourceList{"limits.cpu": resource.MustParse("9"), "limits.memory": resource.MustParse("9Gi")}
	quota := &corev1.ResourceQuota{
		ObjectMeta: metav1.ObjectMeta{Name: "team", Namespace: quotaNamespace},
		Spec:       corev1.ResourceQuotaSpec{Hard: hard},
	}
	require.NoError(t, cluster.Create(t.Context(), quota))
	// No controller runs here to fill in the status, which is what admission reads.
	quota.Status.Hard = hard
	quota.Status.Used = corev1.ResourceList{"limits.cpu": {}, "limits.memory": {}}
	require.NoError(t, cluster.Status().Update(t.Context(), quota))
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		unlimited := &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Name: "app", Namespace: quotaNamespace},
			Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "app", Image: "app:1"}}},
		}
		assert.ErrorContains(c, cluster.Create(t.Context(), unlimited, client.DryRunAll), "must specify limits.cpu")
	}, harness.Patience, harness.Patience/1000)
	return cluster
}

// inject returns the pod with its minters, or nil if the command refused it and said why.
func inject(t *testing.T, pod *corev1.Pod, flags []string) *corev1.Pod {
	args := []string{
		"inject", "-f", "-", "-o", "json", "--platform", "AWS", "--image", "cpo:1", "--service-account", "ns/sa",
	}
	cmd := exec.CommandContext(t.Context(), harness.Verdict(), append(args, flags...)...)
	var stderr bytes.Buffer
	cmd.Stdin = bytes.NewReader(encode(t, pod))
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		require.Equal(t, 1, cmd.ProcessState.ExitCode(), stderr.String())
		require.Regexp(t, `\(Pod app\): \w+`, stderr.String())
		require.Empty(t, out)
		return nil
	}
	require.Contains(t, string(out), "--token-file=")
	var after corev1.Pod
	require.NoError(t, json.Unmarshal(out, &after))
	return &after
}

func encode(t *testing.T, pod *corev1.Pod) []byte {
	data, err := json.Marshal(pod)
	require.NoError(t, err)
	return data
}
