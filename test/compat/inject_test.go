package compat

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
)

var minterArgs = []string{
	"--token-audience=openshift",
	"--service-account-namespace=kube-system",
	"--service-account-name=ledger",
	"--token-file=/var/run/secrets/openshift/serviceaccount/token",
	"--kubeconfig=/etc/kubernetes/kubeconfig",
}

func (c caller) inject(t *testing.T, kubeVersion string) corev1.PodSpec {
	t.Helper()
	var deployment appsv1.Deployment
	c.run(t, &deployment, "inject", "-f", "sidecar.yaml", "--kube-version", kubeVersion, "--platform", "AWS",
		"--image", "registry.example/cpo:4.22", "--service-account", "kube-system/ledger", "--token", "cloud")
	return deployment.Spec.Template.Spec
}

func (c caller) injectsANativeMinter(t *testing.T) {
	pod := c.inject(t, "1.33")

	require.Len(t, pod.InitContainers, 1)
	minter := pod.InitContainers[0]
	assert.Equal(t, "cloud-token-minter", minter.Name)
	assert.Equal(t, minterArgs, minter.Args)
	assert.Equal(t, new(corev1.ContainerRestartPolicyAlways), minter.RestartPolicy)
	assert.NotNil(t, minter.StartupProbe)
	require.Len(t, pod.Containers, 1)
	mount := corev1.VolumeMount{Name: "cloud-token", MountPath: "/var/run/secrets/openshift/serviceaccount"}
	assert.Equal(t, []corev1.VolumeMount{mount}, pod.Containers[0].VolumeMounts)
}

func (c caller) injectsAnOrdinaryMinter(t *testing.T) {
	pod := c.inject(t, "1.28")

	assert.Empty(t, pod.InitContainers)
	require.Len(t, pod.Containers, 2)
	minter := pod.Containers[1]
	assert.Equal(t, "cloud-token-minter", minter.Name)
	assert.Equal(t, minterArgs, minter.Args)
	assert.Nil(t, minter.RestartPolicy)
}
