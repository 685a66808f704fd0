package sidecar

import (
	"strings"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	verdictv1 "github.com/operator-verdict/verdict/gen/verdict/v1"
	"github.com/operator-verdict/verdict/internal/contract"
	"github.com/operator-verdict/verdict/internal/fault"
	"github.com/operator-verdict/verdict/internal/kinds"
	"github.com/operator-verdict/verdict/internal/object"
)

// Facts is what the decision needs beside the workload. The fields are those of
// verdictv1.DecideSidecarRequest, which describes them.
type Facts struct {
	// Versions, Platform, Image and ServiceAccount are required.
	Versions       Versions
	Platform       string
	Image          string
	ServiceAccount types.NamespacedName

	Tokens           []verdictv1.Token
	IssuerURL        string
	OneShot          bool
	KubeconfigSecret string
	KubeconfigVolume string
	Gate             verdictv1.FeatureGate
	Mode             verdictv1.SidecarMode
	Profile          verdictv1.SidecarProfile

	// Labels select the policy's overrides, together with the workload's, which go over them.
	Labels map[string]string
}

// Request turns a Pod, or a workload with a pod template, into a request. It may
// be typed or unstructured.
func Request(workload client.Object, facts Facts) (*verdictv1.DecideSidecarRequest, error) {
	fields, err := object.Copy(workload)
	if err != nil {
		return nil, err
	}
	return newRequest(workload, fields, podSpecPath(workload), facts)
}

// newRequest reads the pod spec at a path in fields. The workload gives only the kind, name and labels.
func newRequest(
	workload client.Object, fields object.Fields, path []string, facts Facts,
) (*verdictv1.DecideSidecarRequest, error) {
	pod, err := object.ReadFields[podView](object.At(fields, path...))
	if err != nil {
		return nil, object.Blame(workload, fault.BadInput("%s.%v", strings.Join(path, "."), err))
	}
	account := facts.ServiceAccount
	request := &verdictv1.DecideSidecarRequest{
		Labels: contract.RequestLabels(facts.Labels, workload.GetLabels()),
		Workload: &verdictv1.Workload{
			Kind: object.Kind(workload), Namespace: workload.GetNamespace(), Name: workload.GetName(),
			Containers: containersOf(pod.Containers), InitContainers: containersOf(pod.InitContainers),
		},
		KubeVersion:      facts.Versions.Server,
		KubeletVersions:  facts.Versions.Kubelets,
		SidecarGate:      facts.Gate,
		Platform:         facts.Platform,
		Image:            facts.Image,
		ServiceAccount:   &verdictv1.ServiceAccount{Namespace: account.Namespace, Name: account.Name},
		Tokens:           facts.Tokens,
		IssuerUrl:        facts.IssuerURL,
		OneShot:          facts.OneShot,
		KubeconfigSecret: facts.KubeconfigSecret,
		KubeconfigVolume: facts.KubeconfigVolume,
		Mode:             facts.Mode,
		Profile:          facts.Profile,
	}
	for _, volume := range pod.Volumes {
		request.Workload.Volumes = append(request.Workload.Volumes, volume.Name)
	}
	return request, nil
}

type podView struct {
	Containers     []containerView `json:"containers"`
	InitContainers []containerView `json:"initContainers"`
	Volumes        []struct {
		Name string `json:"name"`
	} `json:"volumes"`
}

type containerView struct {
	Name         string `json:"name"`
	VolumeMounts []struct {
		Name      string `json:"name"`
		MountPath string `json:"mountPath"`
		ReadOnly  bool   `json:"readOnly"`
	} `json:"volumeMounts"`
}

func containersOf(views []containerView) []*verdictv1.Container {
	var containers []*verdictv1.Container
	for _, view := range views {
		container := &verdictv1.Container{Name: view.Name}
		for _, m := range view.VolumeMounts {
			mount := &verdictv1.VolumeMount{Name: m.Name, MountPath: m.MountPath, ReadOnly: m.ReadOnly}
			container.VolumeMounts = append(container.VolumeMounts, mount)
		}
		containers = append(containers, container)
	}
	return containers
}

func podSpecPath(workload client.Object) []string { return kinds.PodSpecPath(object.Kind(workload)) }
