package requests

import (
	verdictv1 "github.com/operator-verdict/verdict/gen/verdict/v1"
	"github.com/operator-verdict/verdict/internal/contract"
)

// sidecar is a control plane Deployment, most often with the cloud token alone.
func (c cluster) sidecar() contract.Request {
	name := c.pick("cloud-controller-manager", "cluster-image-registry-operator", "ingress-operator", "capi-provider")
	volumes := []string{"kubeconfig", "serving-cert", "config", "trusted-ca", "tmp-dir"}[:2+c.IntN(4)]
	first := &verdictv1.Container{Name: name}
	for _, volume := range volumes {
		first.VolumeMounts = append(first.VolumeMounts, &verdictv1.VolumeMount{
			Name:      volume,
			MountPath: "/etc/" + name + "/" + volume,
		})
	}
	request := &verdictv1.DecideSidecarRequest{
		Labels: c.labels(),
		Workload: &verdictv1.Workload{
			Kind:           "Deployment",
			Namespace:      c.namespace,
			Name:           name,
			Volumes:        volumes,
			Containers:     []*verdictv1.Container{first},
			InitContainers: []*verdictv1.Container{{Name: "availability-prober"}},
		},
		KubeVersion:    c.pick("v1.28.15+ff493be", "v1.30.4-eks-a737599", "v1.32.6", "v1.33.2"),
		Platform:       c.pick("AWS", "AWS", "Azure", "GCP"),
		Image:          "quay.io/openshift-release-dev/ocp-v4.0-art-dev@sha256:" + c.hex(64),
		ServiceAccount: &verdictv1.ServiceAccount{Namespace: "kube-system", Name: name},
		Tokens:         []verdictv1.Token{verdictv1.Token_TOKEN_CLOUD},
	}
	if c.oneIn(4) {
		request.Tokens = append(request.Tokens, verdictv1.Token_TOKEN_APISERVER)
		request.IssuerUrl = "https://oidc.example.com/" + c.infraID
	}
	return request
}
