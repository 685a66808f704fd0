package kinds

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/http"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
)

// Stored returns the kind at the version in which the cluster stores it, or at the version
// that is read if the cluster does not tell. It asks discovery, which unlike the CRD needs no RBAC.
func (s Served) Stored(ctx context.Context, config *rest.Config, client *http.Client) (schema.GroupVersionKind, error) {
	api, err := discovery.NewDiscoveryClientForConfigAndClient(config, client)
	if err != nil {
		return s.gvk, err
	}
	var served metav1.APIResourceList
	err = api.RESTClient().Get().AbsPath("/apis", s.gvk.Group, s.gvk.Version).Do(ctx).Into(&served)
	if err != nil {
		return s.gvk, fmt.Errorf("looking for the stored version of %s: %w", s.gvk.GroupKind(), err)
	}
	for _, resource := range served.APIResources {
		for _, version := range s.versions {
			candidate := s.gvk.GroupKind().WithVersion(version)
			if resource.StorageVersionHash == storageVersionHash(candidate) {
				return candidate, nil
			}
		}
	}
	return s.gvk, nil
}

// storageVersionHash is how an API server's discovery spells a stored version.
func storageVersionHash(kind schema.GroupVersionKind) string {
	sum := sha256.Sum256([]byte(kind.Group + "/" + kind.Version + "/" + kind.Kind))
	return base64.StdEncoding.EncodeToString(sum[:8])
}
