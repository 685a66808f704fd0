package sidecar

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/operator-verdict/verdict/internal/object"
)

// securityView is what the client reads of a pod's or a container's security context.
type securityView struct {
	RunAsNonRoot             *bool                 `json:"runAsNonRoot"`
	RunAsUser                *int64                `json:"runAsUser"`
	AllowPrivilegeEscalation *bool                 `json:"allowPrivilegeEscalation"`
	Capabilities             corev1.Capabilities   `json:"capabilities"`
	SeccompProfile           corev1.SeccompProfile `json:"seccompProfile"`
	WindowsOptions           struct {
		HostProcess bool `json:"hostProcess"`
	} `json:"windowsOptions"`
}

// SecurityContext returns what one more container needs for a workload's pod to keep its Pod Security
// level, or nil if it needs nothing. It follows from the pod alone, so the service has no say in it.
func SecurityContext(workload client.Object) (*corev1.SecurityContext, error) {
	fields, err := object.Copy(workload)
	if err != nil {
		return nil, err
	}
	pod, err := readPod(workload, fields, podSpecPath(workload))
	if err != nil {
		return nil, err
	}
	return neededSecurity(pod), nil
}

// minterSecurity is the security context of a minter that is new to the pod spec at a path, or nil.
func minterSecurity(workload client.Object, fields object.Fields, path []string, facts Facts) (object.Fields, error) {
	// csi-operator's minter has none, and adding one would roll its pods.
	if facts.NoSecurityContext || facts.isCSI() {
		return nil, nil
	}
	pod, err := readPod(workload, fields, path)
	if err != nil {
		return nil, err
	}
	needed := neededSecurity(pod)
	if needed == nil {
		return nil, nil
	}
	return runtime.DefaultUnstructuredConverter.ToUnstructured(needed)
}

// neededSecurity has each control of the restricted level that all containers meet and that a new one would
// not inherit. They are taken one by one, since a namespace may enforce an older version that has only some.
// The baseline level asks nothing of a container.
func neededSecurity(pod podView) *corev1.SecurityContext {
	shared := pod.SecurityContext
	nonRoot := pod.every(func(c containerView) bool {
		return isSet(cmp.Or(c.SecurityContext.RunAsNonRoot, shared.RunAsNonRoot), true)
	})
	// No version of the restricted level admits root, except in a user namespace.
	if !nonRoot && !isSet(pod.HostUsers, false) {
		return nil
	}
	var needed corev1.SecurityContext
	if nonRoot && !isSet(shared.RunAsNonRoot, true) {
		needed.RunAsNonRoot = ptr.To(true)
	}
	if nonRoot && shared.RunAsUser == nil {
		// Without a user, the kubelet would refuse to start an image that runs as root.
		needed.RunAsUser = firstUser(pod)
	}
	if pod.every(func(c containerView) bool { return isSet(c.SecurityContext.AllowPrivilegeEscalation, false) }) {
		needed.AllowPrivilegeEscalation = ptr.To(false)
	}
	if pod.every(func(c containerView) bool { return slices.Contains(c.SecurityContext.Capabilities.Drop, "ALL") }) {
		needed.Capabilities = &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}}
	}
	if !isConfined(shared) && pod.every(func(c containerView) bool { return isConfined(c.SecurityContext) }) {
		needed.SeccompProfile = &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault}
	}
	if needed == (corev1.SecurityContext{}) {
		return nil
	}
	return &needed
}

// firstUser is the first user other than root that a container names, or nil.
func firstUser(pod podView) *int64 {
	for _, container := range pod.Containers {
		if user := container.SecurityContext.RunAsUser; user != nil && *user != 0 {
			return user
		}
	}
	return nil
}

func isSet(field *bool, to bool) bool { return field != nil && *field == to }

func isConfined(context securityView) bool {
	profile := context.SeccompProfile.Type
	return profile == corev1.SeccompProfileTypeRuntimeDefault || profile == corev1.SeccompProfileTypeLocalhost
}
