package scenarios

import (
	"context"
	"strings"

	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/operator-verdict/verdict/clients/sidecar"
	verdictv1 "github.com/operator-verdict/verdict/gen/verdict/v1"
)

const localVolumesKey = "example.com/local-volumes"

// components stands in for HyperShift's component framework. It renders a workload
// afresh, injects the minters, applies its defaults and replaces the stored one.
type components struct {
	*renderer
	controlPlane object
	component    sidecar.Component
}

func (s *scenario) components(conn grpc.ClientConnInterface, controlPlane object) *components {
	r := s.renderer(conn)
	r.injector.Versions = r.facts.Versions
	return &components{renderer: r, controlPlane: controlPlane, component: sidecar.Component{
		AfterAPIServer: true,
		ServiceAccount: r.facts.ServiceAccount,
		Tokens:         []verdictv1.Token{verdictv1.Token_TOKEN_CLOUD, verdictv1.Token_TOKEN_APISERVER},
	}}
}

// reconcile may run on a controller's goroutine. The minter's image is the control plane's release.
func (c *components) reconcile(ctx context.Context, name string) error {
	management := c.s.management
	controlPlane := c.controlPlane.created.DeepCopy()
	if err := management.Get(ctx, client.ObjectKeyFromObject(controlPlane), controlPlane); err != nil {
		return err
	}
	fresh := c.fresh(name)
	fresh.Spec.Template.Spec.InitContainers = []corev1.Container{{Name: "migrate", Image: "registry.example/app:1"}}
	stored := &appsv1.Deployment{}
	if err := management.Get(ctx, client.ObjectKeyFromObject(fresh), stored); client.IgnoreNotFound(err) != nil {
		return err
	}

	component := c.component
	component.ControlPlane = controlPlane
	component.Image, _, _ = unstructured.NestedString(controlPlane.Object, "spec", "releaseImage")
	if err := c.injector.InjectComponent(ctx, fresh, stored, component); err != nil {
		return err
	}
	applyDefaults(&fresh.Spec.Template)

	if stored.ResourceVersion == "" {
		return management.Create(ctx, fresh, client.FieldValidation("Strict"))
	}
	fresh.ResourceVersion = stored.ResourceVersion
	return management.Update(ctx, fresh, client.FieldValidation("Strict"))
}

// render makes one pass, and returns what is stored after it.
func (c *components) render(name string) *appsv1.Deployment {
	c.s.Helper()
	require.NoError(c.s, c.reconcile(c.s.Context(), name))
	return c.stored(name)
}

// applyDefaults adds without looking at what is there, as an operator may that always starts from its own manifest.
func applyDefaults(template *corev1.PodTemplateSpec) {
	pod := &template.Spec
	prober := corev1.Container{Name: "prober", Image: "registry.example/prober:1"}
	pod.InitContainers = append([]corev1.Container{prober}, pod.InitContainers...)

	emptyDir := corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}
	pod.Volumes = append(pod.Volumes, corev1.Volume{Name: "tmp-dir", VolumeSource: emptyDir})
	for _, containers := range [][]corev1.Container{pod.InitContainers, pod.Containers} {
		for i := range containers {
			container := &containers[i]
			container.TerminationMessagePolicy = corev1.TerminationMessageFallbackToLogsOnError
			container.SecurityContext = &corev1.SecurityContext{RunAsNonRoot: new(true)}
			mount := corev1.VolumeMount{Name: "tmp-dir", MountPath: "/tmp"}
			container.VolumeMounts = append(container.VolumeMounts, mount)
		}
	}

	var local []string
	for _, volume := range pod.Volumes {
		if volume.EmptyDir != nil {
			local = append(local, volume.Name)
		}
	}
	metav1.SetMetaDataAnnotation(&template.ObjectMeta, localVolumesKey, strings.Join(local, ","))
}

// layout names a Deployment's containers in the order in which they start, each with how it runs.
func layout(d *appsv1.Deployment) []string {
	var names []string
	for _, container := range d.Spec.Template.Spec.InitContainers {
		if container.RestartPolicy != nil {
			names = append(names, "native "+container.Name)
		} else {
			names = append(names, "init "+container.Name)
		}
	}
	for _, container := range d.Spec.Template.Spec.Containers {
		names = append(names, container.Name)
	}
	return names
}
