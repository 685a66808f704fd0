package admission

import (
	"math/rand/v2"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// A generator draws pods that lie close to what each level admits, on either side.
type generator struct{ *rand.Rand }

func newGenerator(seed uint64) generator { return generator{rand.New(rand.NewPCG(seed, 0))} }

func (g generator) chance(percent int) bool { return g.IntN(100) < percent }

func oneOf[T any](g generator, choices ...T) T { return choices[g.IntN(len(choices))] }

func (g generator) flags() []string {
	flags := []string{"--kube-version", oneOf(g, "1.28", "1.34", "1.34")}
	if g.chance(20) {
		flags = append(flags, "--one-shot")
	}
	if g.chance(10) {
		return append(flags, "--profile", "csi", "--token", "cloud")
	}
	return append(flags, "--token", oneOf(g, "cloud", "both"), "--issuer-url", "https://issuer.example")
}

func (g generator) pod() *corev1.Pod {
	spec := corev1.PodSpec{
		RestartPolicy:   oneOf[corev1.RestartPolicy](g, "", "", "", "", "Always", "Always", "Never", "OnFailure"),
		SecurityContext: &corev1.PodSecurityContext{},
		HostNetwork:     g.chance(8),
	}
	for _, name := range []string{"kubeconfig", "bound-sa-token", "hosted-kubeconfig"} {
		source := corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}
		spec.Volumes = append(spec.Volumes, corev1.Volume{Name: name, VolumeSource: source})
	}
	if g.chance(50) {
		spec.SecurityContext.RunAsNonRoot = new(true)
	}
	if g.chance(50) {
		spec.SecurityContext.SeccompProfile = g.seccomp()
	}
	if !spec.HostNetwork && g.chance(10) {
		spec.HostUsers = new(false)
	}
	if g.chance(15) {
		spec.OS = &corev1.PodOS{Name: oneOf(g, corev1.Linux, corev1.Linux, corev1.Linux, corev1.Windows)}
	}
	g.addContainers(&spec)
	if g.chance(35) {
		spec.Resources = g.podResources(int64(len(spec.Containers)))
	}
	return &corev1.Pod{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"},
		ObjectMeta: metav1.ObjectMeta{Name: "app"},
		Spec:       spec,
	}
}

func (g generator) addContainers(spec *corev1.PodSpec) {
	spec.Containers = []corev1.Container{g.container("app", spec)}
	if g.chance(30) {
		spec.Containers = append(spec.Containers, g.container("proxy", spec))
	}
	if g.chance(30) {
		spec.InitContainers = append(spec.InitContainers, g.container("setup", spec))
	}
	// A minter from an earlier run may have been tuned, and may have to move.
	minter := g.container("cloud-token-minter", spec)
	switch g.IntN(10) {
	case 0:
		spec.InitContainers = append(spec.InitContainers, minter)
	case 1:
		minter.LivenessProbe = &corev1.Probe{}
		minter.LivenessProbe.Exec = &corev1.ExecAction{Command: []string{"true"}}
		spec.Containers = append(spec.Containers, minter)
	}
}

func (g generator) container(name string, pod *corev1.PodSpec) corev1.Container {
	security := &corev1.SecurityContext{}
	if g.chance(90) {
		security.AllowPrivilegeEscalation = new(false)
	}
	if g.chance(85) {
		security.Capabilities = &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}}
		security.Capabilities.Add = oneOf(g, nil, []corev1.Capability{"NET_BIND_SERVICE"})
	}
	if g.chance(10) || pod.SecurityContext.RunAsNonRoot == nil && g.chance(85) {
		security.RunAsNonRoot = new(g.chance(97))
	}
	if g.chance(10) || pod.SecurityContext.SeccompProfile == nil && g.chance(85) {
		security.SeccompProfile = g.seccomp()
	}
	if g.chance(30) {
		security.RunAsUser = new(oneOf[int64](g, 0, 7, 7, 7, 1000, 1000, 65534))
	}
	container := corev1.Container{Name: name, Image: "app:1", SecurityContext: security}
	if g.chance(80) {
		container.Resources.Requests = amounts(1)
		container.Resources.Limits = oneOf(g, nil, amounts(1), amounts(1), amounts(1))
	}
	return container
}

func (g generator) seccomp() *corev1.SeccompProfile {
	if g.chance(30) {
		return &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeLocalhost, LocalhostProfile: new("app.json")}
	}
	return &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault}
}

// podResources leaves nothing to spare beside so many containers.
func (g generator) podResources(containers int64) *corev1.ResourceRequirements {
	whole := amounts(containers)
	delete(whole, oneOf(g, corev1.ResourceCPU, corev1.ResourceMemory, "", ""))
	return oneOf(g,
		&corev1.ResourceRequirements{Requests: whole},
		&corev1.ResourceRequirements{Limits: whole},
		&corev1.ResourceRequirements{Requests: whole, Limits: whole})
}

// amounts is what so many containers request.
func amounts(containers int64) corev1.ResourceList {
	return corev1.ResourceList{
		corev1.ResourceCPU:    *resource.NewMilliQuantity(containers*20, resource.DecimalSI),
		corev1.ResourceMemory: *resource.NewQuantity(containers*40<<20, resource.BinarySI),
	}
}
