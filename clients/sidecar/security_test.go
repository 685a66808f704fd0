package sidecar_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/operator-verdict/verdict/clients"
	"github.com/operator-verdict/verdict/clients/sidecar"
	verdictv1 "github.com/operator-verdict/verdict/gen/verdict/v1"
	"github.com/operator-verdict/verdict/internal/testutil/testcases"
	"github.com/operator-verdict/verdict/policy"
)

const (
	unprivileged = "allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}"
	confined     = "runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}"
)

// secured is a workload with security contexts for its pod and for its container.
func secured(t *testing.T, pod, container string) *appsv1.Deployment {
	d := rendered()
	spec := &d.Spec.Template.Spec
	spec.Volumes = append(spec.Volumes, corev1.Volume{Name: "bound-sa-token"}, corev1.Volume{Name: "hosted-kubeconfig"})
	require.NoError(t, yaml.Unmarshal([]byte("{"+pod+"}"), &spec.SecurityContext))
	require.NoError(t, yaml.Unmarshal([]byte("{"+container+"}"), &spec.Containers[0].SecurityContext))
	return d
}

func TestANewMinterMeetsTheControlsThatItsPodMeets(t *testing.T) {
	for name, c := range map[string]struct{ pod, container, want string }{
		"what it does not inherit": {confined, unprivileged, "{" + unprivileged + "}"},
		"all of them, with the user": {
			"", confined + ", runAsUser: 7, " + unprivileged, "{" + confined + ", runAsUser: 7, " + unprivileged + "}",
		},
		"no profile or capability of another container": {
			"runAsNonRoot: true",
			"seccompProfile: {type: Localhost, localhostProfile: a}, " +
				"capabilities: {drop: [ALL], add: [NET_BIND_SERVICE]}",
			"{seccompProfile: {type: RuntimeDefault}, capabilities: {drop: [ALL]}}",
		},
		"nothing in a pod that may run as root": {"", unprivileged, "null"},
	} {
		var want *corev1.SecurityContext
		require.NoError(t, yaml.Unmarshal([]byte(c.want), &want))
		workload := secured(t, c.pod, c.container)
		_, err := (&sidecar.Injector{Conn: engine}).Inject(t.Context(), workload, nil, factsFor("1.33"))
		require.NoError(t, err)
		assert.Equal(t, want, workload.Spec.Template.Spec.InitContainers[0].SecurityContext, name)
	}
}

func TestHyperShiftsMintersGetNoSecurityContext(t *testing.T) {
	facts := factsFor("1.33")
	injector := &sidecar.Injector{Conn: engine, Versions: facts.Versions}
	component := secured(t, confined, unprivileged)
	require.NoError(t, injector.InjectComponent(t.Context(), component, nil, sidecar.Component{
		ControlPlane: testcases.Object(t,
			"{apiVersion: v1, kind: HostedControlPlane, metadata: {name: c}, spec: {platform: {type: AWS}}}"),
		Image:          facts.Image,
		ServiceAccount: facts.ServiceAccount,
	}))
	assert.Nil(t, component.Spec.Template.Spec.Containers[1].SecurityContext)

	facts.Profile = verdictv1.SidecarProfile_SIDECAR_PROFILE_CSI
	controller := secured(t, confined, unprivileged)
	_, err := injector.Inject(t.Context(), controller, nil, facts)
	require.NoError(t, err)
	assert.Nil(t, controller.Spec.Template.Spec.InitContainers[0].SecurityContext)
}

func TestAnOutageKeepsTheSecurityContextTheLimitsTheReaderAndAClaimTemplate(t *testing.T) {
	const text = "{apiVersion: verdict/v1, kind: Policy, sidecar: {limits: {controlPlane: {memory: 64Mi}}}}"
	limited, err := policy.Parse("p", []byte(text))
	require.NoError(t, err)
	fresh := &appsv1.StatefulSet{}
	claim := corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Name: "kubeconfig"}}
	fresh.Spec.VolumeClaimTemplates = []corev1.PersistentVolumeClaim{claim}
	pod := &fresh.Spec.Template.Spec
	*pod = secured(t, confined, unprivileged).Spec.Template.Spec
	pod.Volumes = nil
	pod.Containers = append(pod.Containers, *pod.Containers[0].DeepCopy())
	pod.Containers[0].Name = "proxy"
	facts := factsFor("1.33")
	facts.Container = "app"

	stored := fresh.DeepCopy()
	_, err = (&sidecar.Injector{Conn: policy.NewEngine(limited)}).Inject(t.Context(), stored, nil, facts)
	require.NoError(t, err)
	assert.Equal(t, "64Mi", stored.Spec.Template.Spec.InitContainers[0].Resources.Limits.Memory().String())

	_, err = (&sidecar.Injector{Conn: away}).Inject(t.Context(), fresh, stored, facts)
	require.NoError(t, err)
	assert.Equal(t, stored, fresh)
}

func TestAnAnswerThatIgnoresTheChosenContainerIsHeld(t *testing.T) {
	workload := rendered()
	workload.Spec.Template.Spec.Containers = []corev1.Container{{Name: "proxy"}, {Name: "app"}}
	facts := factsFor("1.33")
	facts.Container = "app"
	older := testcases.Tampering(engine, func(r *verdictv1.DecideSidecarResponse) {
		r.Minters[0].TokenVolume.Container = "proxy"
	})
	_, err := sidecar.Decide(t.Context(), older, workload, facts)
	require.ErrorContains(t, err, `it gives the token to "proxy", not to "app"`)
	assert.True(t, clients.IsHold(err))
}
