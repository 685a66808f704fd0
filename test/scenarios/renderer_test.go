package scenarios

import (
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/operator-verdict/verdict/clients/sidecar"
	verdictv1 "github.com/operator-verdict/verdict/gen/verdict/v1"
)

// renderer is an operator that renders a Deployment afresh on every pass, and replaces
// the stored one with it. The API server tells whether that was a change.
type renderer struct {
	s        *scenario
	injector *sidecar.Injector
	facts    sidecar.Facts
}

func (s *scenario) renderer(conn grpc.ClientConnInterface) *renderer {
	operator := s.user(s.management, "sidecar")
	versions, err := sidecar.ReadVersions(s.Context(), operator.config, nil)
	require.NoError(s, err)
	mgr := s.manager(operator)
	s.start(mgr)
	return &renderer{s, &sidecar.Injector{Conn: conn, Events: mgr.GetEventRecorder("renderer")}, sidecar.Facts{
		Versions: versions, Platform: "AWS", Image: "registry.example/minter:1",
		ServiceAccount: types.NamespacedName{Namespace: "billing", Name: "ledger"},
		Tokens:         []verdictv1.Token{verdictv1.Token_TOKEN_CLOUD},
	}}
}

func (r *renderer) fresh(name string) *appsv1.Deployment {
	labels := map[string]string{"app": name}
	return &appsv1.Deployment{
		ObjectMeta: metav1.ObjectMeta{Namespace: r.s.namespace, Name: name},
		Spec: appsv1.DeploymentSpec{
			Selector: &metav1.LabelSelector{MatchLabels: labels},
			Template: corev1.PodTemplateSpec{
				ObjectMeta: metav1.ObjectMeta{Labels: labels},
				Spec: corev1.PodSpec{
					Containers: []corev1.Container{{Name: "app", Image: "registry.example/app:1"}},
					Volumes: []corev1.Volume{
						{
							Name:         "kubeconfig",
							VolumeSource: corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: "admin"}},
						},
					},
				},
			},
		},
	}
}

// stored returns the Deployment that the API server has, or nil if there is none.
func (r *renderer) stored(name string) *appsv1.Deployment {
	stored := &appsv1.Deployment{}
	key := client.ObjectKey{Namespace: r.s.namespace, Name: name}
	if err := r.s.management.Get(r.s.Context(), key, stored); err != nil {
		require.NoError(r.s, client.IgnoreNotFound(err))
		return nil
	}
	return stored
}

func (r *renderer) pass(name string) (sidecar.Result, error) {
	ctx := r.s.Context()
	fresh := r.fresh(name)
	stored := r.stored(name)
	result, err := r.injector.Inject(ctx, fresh, stored, r.facts)
	switch {
	case err != nil:
		return result, err
	case stored == nil:
		return result, r.s.management.Create(ctx, fresh, client.FieldValidation("Strict"))
	default:
		fresh.ResourceVersion = stored.ResourceVersion
		return result, r.s.management.Update(ctx, fresh, client.FieldValidation("Strict"))
	}
}

func (r *renderer) mustPass(name string) sidecar.Result {
	r.s.Helper()
	result, err := r.pass(name)
	require.NoError(r.s, err)
	return result
}

// placement says where a Deployment's minter is.
func placement(d *appsv1.Deployment) string {
	switch pod := d.Spec.Template.Spec; {
	case len(pod.InitContainers) == 0 && len(pod.Containers) == 2 && pod.Containers[1].Name == "cloud-token-minter":
		return "container"
	case len(pod.InitContainers) != 1 || len(pod.Containers) != 1 || pod.InitContainers[0].Name != "cloud-token-minter":
		return absent
	case pod.InitContainers[0].RestartPolicy == nil || pod.InitContainers[0].StartupProbe == nil:
		return "init container"
	default:
		return "native"
	}
}
