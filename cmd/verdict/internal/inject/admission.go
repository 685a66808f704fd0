package inject

import (
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/operator-verdict/verdict/clients/sidecar"
	"github.com/operator-verdict/verdict/cmd/verdict/internal/manifest"
	"github.com/operator-verdict/verdict/internal/object"
)

// checkCSISecurity refuses a pod that would lose its Pod Security level to a new minter of the csi profile.
func checkCSISecurity(o manifest.Object) error {
	if slices.ContainsFunc(containersOf(o), func(c object.Fields) bool { return c["name"] == csiMinter }) {
		return nil
	}
	needed, err := sidecar.SecurityContext(o.Unstructured)
	// A user alone is no matter for Pod Security.
	if needed == nil || *needed == (corev1.SecurityContext{RunAsUser: needed.RunAsUser}) {
		return err
	}
	return errors.New("the csi profile's minter has no security context, so the pod would lose its Pod Security " +
		"level; add a container named " + csiMinter + " with a securityContext, which inject keeps and completes")
}

type resourcesView struct {
	Resources      corev1.ResourceRequirements `json:"resources"`
	RestartPolicy  string                      `json:"restartPolicy"`
	Containers     []resourcesView             `json:"containers"`
	InitContainers []resourcesView             `json:"initContainers"`
}

// request is what a pod or a container requests, for which the limit stands in.
func (v resourcesView) request(name corev1.ResourceName) (resource.Quantity, bool) {
	if request, ok := v.Resources.Requests[name]; ok {
		return request.DeepCopy(), true
	}
	limit, ok := v.Resources.Limits[name]
	return limit.DeepCopy(), ok
}

// exceeds says whether the containers of a pod that run at one time request more than the pod has as a whole.
func (v resourcesView) exceeds(name corev1.ResourceName) bool {
	whole, isSet := v.request(name)
	if !isSet {
		return false
	}
	var running resource.Quantity
	for _, container := range v.InitContainers {
		peak, _ := container.request(name)
		peak.Add(running)
		if peak.Cmp(whole) > 0 {
			return true
		}
		if container.RestartPolicy == string(corev1.ContainerRestartPolicyAlways) {
			running = peak
		}
	}
	for _, container := range v.Containers {
		request, _ := container.request(name)
		running.Add(request)
	}
	return running.Cmp(whole) > 0
}

// exceededResource names a resource of which a workload's containers request more than their pod has, or
// returns "". A minter that is moved keeps its requests, and may then run beside containers that it did not before.
func exceededResource(o manifest.Object) corev1.ResourceName {
	pod, err := object.ReadFields[resourcesView](podOf(o))
	if err != nil {
		return "" // The API server refuses such a pod with or without a minter.
	}
	for _, name := range []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory} {
		if pod.exceeds(name) {
			return name
		}
	}
	return ""
}
