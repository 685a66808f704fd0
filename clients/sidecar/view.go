package sidecar

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	verdictv1 "github.com/operator-verdict/verdict/gen/verdict/v1"
	"github.com/operator-verdict/verdict/internal/fault"
	"github.com/operator-verdict/verdict/internal/object"
)

// podView is what the client reads of a pod spec.
type podView struct {
	Containers      []containerView   `json:"containers"`
	InitContainers  []containerView   `json:"initContainers"`
	Volumes         []nameView        `json:"volumes"`
	RestartPolicy   string            `json:"restartPolicy"`
	OS              nameView          `json:"os"`
	NodeSelector    map[string]string `json:"nodeSelector"`
	HostUsers       *bool             `json:"hostUsers"`
	SecurityContext securityView      `json:"securityContext"`
	Affinity        struct {
		Node struct {
			Required corev1.NodeSelector `json:"requiredDuringSchedulingIgnoredDuringExecution"`
		} `json:"nodeAffinity"`
	} `json:"affinity"`
	Resources struct {
		Requests map[string]json.RawMessage `json:"requests"`
		Limits   map[string]json.RawMessage `json:"limits"`
	} `json:"resources"`
}

type nameView struct {
	Name string `json:"name"`
}

// readPod reads the pod spec at a path in fields, and blames an error on the workload.
func readPod(workload client.Object, fields object.Fields, path []string) (podView, error) {
	pod, err := object.ReadFields[podView](object.At(fields, path...))
	if err != nil {
		return pod, object.Blame(workload, fault.BadInput("%s.%v", strings.Join(path, "."), err))
	}
	return pod, nil
}

func (p podView) volumeNames() []string {
	var names []string
	for _, volume := range p.Volumes {
		names = append(names, volume.Name)
	}
	return names
}

// sharedResources names the resources that the pod requests or limits as a whole.
func (p podView) sharedResources() []string {
	names := slices.Collect(maps.Keys(p.Resources.Requests))
	names = slices.AppendSeq(names, maps.Keys(p.Resources.Limits))
	slices.Sort(names)
	return slices.Compact(names)
}

// every says whether a test holds for all containers and init containers.
func (p podView) every(test func(containerView) bool) bool {
	fails := func(c containerView) bool { return !test(c) }
	return !slices.ContainsFunc(p.Containers, fails) && !slices.ContainsFunc(p.InitContainers, fails)
}

// runsOnWindows says whether the pod is declared for Windows, or can be scheduled nowhere else.
func (p podView) runsOnWindows() bool {
	if p.OS.Name != "" {
		return p.OS.Name == string(corev1.Windows)
	}
	var selector corev1.NodeSelectorTerm
	for key, value := range p.NodeSelector {
		selector.MatchExpressions = append(selector.MatchExpressions,
			corev1.NodeSelectorRequirement{Key: key, Operator: corev1.NodeSelectorOpIn, Values: []string{value}})
	}
	// A node needs to match only one of the terms.
	terms := p.Affinity.Node.Required.NodeSelectorTerms
	allowsOthers := func(term corev1.NodeSelectorTerm) bool { return !selectsWindows(term) }
	byAffinity := len(terms) > 0 && !slices.ContainsFunc(terms, allowsOthers)
	noHostProcess := p.every(func(c containerView) bool { return !c.SecurityContext.WindowsOptions.HostProcess })
	return selectsWindows(selector) || byAffinity || p.SecurityContext.WindowsOptions.HostProcess || !noHostProcess
}

func selectsWindows(term corev1.NodeSelectorTerm) bool {
	return slices.ContainsFunc(term.MatchExpressions, func(r corev1.NodeSelectorRequirement) bool {
		switch r.Key {
		case corev1.LabelWindowsBuild:
			return r.Operator == corev1.NodeSelectorOpIn || r.Operator == corev1.NodeSelectorOpExists
		case corev1.LabelOSStable, "beta.kubernetes.io/os":
			linux := slices.Contains(r.Values, string(corev1.Linux))
			windows := slices.Contains(r.Values, string(corev1.Windows))
			return r.Operator == corev1.NodeSelectorOpIn && windows && !linux ||
				r.Operator == corev1.NodeSelectorOpNotIn && linux && !windows
		default:
			return false
		}
	})
}

type containerView struct {
	Name            string       `json:"name"`
	SecurityContext securityView `json:"securityContext"`
	VolumeMounts    []struct {
		Name      string `json:"name"`
		MountPath string `json:"mountPath"`
		ReadOnly  bool   `json:"readOnly"`
	} `json:"volumeMounts"`
	VolumeDevices  []corev1.VolumeDevice `json:"volumeDevices"`
	Lifecycle      *struct{}             `json:"lifecycle"`
	LivenessProbe  *struct{}             `json:"livenessProbe"`
	ReadinessProbe *struct{}             `json:"readinessProbe"`
}

// longRunningFields names what the container has that an ordinary init container may not.
// The startup probe is not among them, since the decision removes it.
func (c containerView) longRunningFields() []string {
	var names []string
	if c.Lifecycle != nil {
		names = append(names, "lifecycle")
	}
	if c.LivenessProbe != nil {
		names = append(names, "livenessProbe")
	}
	if c.ReadinessProbe != nil {
		names = append(names, "readinessProbe")
	}
	return names
}

func containersOf(views []containerView) []*verdictv1.Container {
	var containers []*verdictv1.Container
	for _, view := range views {
		container := &verdictv1.Container{Name: view.Name}
		for _, m := range view.VolumeMounts {
			mount := &verdictv1.VolumeMount{Name: m.Name, MountPath: m.MountPath, ReadOnly: m.ReadOnly}
			container.VolumeMounts = append(container.VolumeMounts, mount)
		}
		for _, d := range view.VolumeDevices {
			device := &verdictv1.VolumeMount{Name: d.Name, MountPath: d.DevicePath}
			container.VolumeDevices = append(container.VolumeDevices, device)
		}
		if strings.HasSuffix(view.Name, minterSuffix) {
			container.LongRunningFields = view.longRunningFields()
		}
		containers = append(containers, container)
	}
	return containers
}
