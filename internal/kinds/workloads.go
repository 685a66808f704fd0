package kinds

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// PodSpecPath says where a workload of a kind has its pod spec.
func PodSpecPath(kind string) []string {
	switch kind {
	case "Pod":
		return []string{"spec"}
	case "PodTemplate":
		return []string{"template", "spec"}
	case "CronJob":
		return []string{"spec", "jobTemplate", "spec", "template", "spec"}
	default:
		return []string{"spec", "template", "spec"}
	}
}

var builtInWorkloads = map[string][]string{
	"":      {"Pod", "PodTemplate", "ReplicationController"},
	"apps":  {"Deployment", "StatefulSet", "DaemonSet", "ReplicaSet"},
	"batch": {"Job", "CronJob"},
}

// IsWorkload is true of Kubernetes' own workloads, however malformed, and of any
// other kind that has containers where they do.
func IsWorkload(o *unstructured.Unstructured) bool {
	_, hasContainers, _ := unstructured.NestedFieldNoCopy(o.Object, append(PodSpecPath(o.GetKind()), "containers")...)
	return hasContainers || slices.Contains(builtInWorkloads[o.GroupVersionKind().Group], o.GetKind())
}
