package sidecar

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Versions is the Kubernetes versions of the cluster that runs a workload.
type Versions struct {
	Server string
	// Kubelets is optional. One old one moves every minter in the cluster.
	Kubelets []string
}

// ReadVersions asks an API server for its version. If nodes is not nil it also
// lists the Nodes through it, which needs RBAC, for their distinct kubelet versions.
func ReadVersions(ctx context.Context, config *rest.Config, nodes client.Reader) (Versions, error) {
	server, err := serverVersion(ctx, config)
	if err != nil {
		return Versions{}, fmt.Errorf("reading the API server's version: %w", err)
	}
	versions := Versions{Server: server}
	if nodes == nil {
		return versions, nil
	}
	var list corev1.NodeList
	if err := nodes.List(ctx, &list); err != nil {
		return Versions{}, fmt.Errorf("reading the kubelets' versions: %w", err)
	}
	for i := range list.Items {
		// A Node that has only just been created has none.
		if kubelet := list.Items[i].Status.NodeInfo.KubeletVersion; kubelet != "" {
			versions.Kubelets = append(versions.Kubelets, kubelet)
		}
	}
	slices.Sort(versions.Kubelets)
	versions.Kubelets = slices.Compact(versions.Kubelets)
	return versions, nil
}

// serverVersion does what discovery's ServerVersion does, under a context.
func serverVersion(ctx context.Context, config *rest.Config) (string, error) {
	api, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return "", err
	}
	body, err := api.RESTClient().Get().AbsPath("/version").Do(ctx).Raw()
	if err != nil {
		return "", err
	}
	var info version.Info
	err = json.Unmarshal(body, &info)
	return info.GitVersion, err
}
