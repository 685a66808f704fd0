package sidecar

import (
	"cmp"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	verdictv1 "github.com/operator-verdict/verdict/gen/verdict/v1"
	"github.com/operator-verdict/verdict/internal/contract"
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

	// Container names the container that reads the token. If empty, it is the first.
	Container string
	// Namespace is where a workload that names no namespace will go. It is not written into the workload.
	Namespace string
	// NoSecurityContext keeps a new minter from getting what [SecurityContext] returns, for a caller
	// that sets security contexts afterwards. The CSI profile implies it.
	NoSecurityContext bool

	// Labels select the policy's overrides, together with the workload's, which go over them.
	Labels map[string]string
}

func (f Facts) isCSI() bool { return f.Profile == verdictv1.SidecarProfile_SIDECAR_PROFILE_CSI }

// Request turns a Pod, or a workload with a pod template, into a request. It may
// be typed or unstructured.
func Request(workload client.Object, facts Facts) (*verdictv1.DecideSidecarRequest, error) {
	fields, err := object.Copy(workload)
	if err != nil {
		return nil, err
	}
	return newRequest(workload, fields, podSpecPath(workload), facts)
}

// newRequest reads the pod spec at a path in fields. The workload gives only the kind, name, labels
// and volume claim templates.
func newRequest(
	workload client.Object, fields object.Fields, path []string, facts Facts,
) (*verdictv1.DecideSidecarRequest, error) {
	pod, err := readPod(workload, fields, path)
	if err != nil {
		return nil, err
	}
	claims, err := claimTemplates(workload)
	if err != nil {
		return nil, err
	}
	account := facts.ServiceAccount
	request := &verdictv1.DecideSidecarRequest{
		Labels: contract.RequestLabels(facts.Labels, workload.GetLabels()),
		Workload: &verdictv1.Workload{
			Kind:           object.Kind(workload),
			Namespace:      cmp.Or(workload.GetNamespace(), facts.Namespace),
			Name:           workload.GetName(),
			Containers:     containersOf(pod.Containers),
			InitContainers: containersOf(pod.InitContainers),
			Volumes:        append(pod.volumeNames(), claims...),
			RestartPolicy:  pod.RestartPolicy,
			Windows:        pod.runsOnWindows(),
			PodResources:   pod.sharedResources(),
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
		TokenContainer:   facts.Container,
		AppliesLimits:    true,
	}
	return request, nil
}

type claimTemplatesView struct {
	Spec struct {
		Templates []struct {
			Metadata nameView `json:"metadata"`
		} `json:"volumeClaimTemplates"`
	} `json:"spec"`
}

// claimTemplates names the volumes that a StatefulSet's controller adds to each of its pods.
func claimTemplates(workload client.Object) ([]string, error) {
	view, err := object.Read[claimTemplatesView](workload)
	var names []string
	for _, template := range view.Spec.Templates {
		names = append(names, template.Metadata.Name)
	}
	return names, err
}

func podSpecPath(workload client.Object) []string { return kinds.PodSpecPath(object.Kind(workload)) }
