// Package kinds names the Kubernetes kinds that the decisions read, and finds how a
// cluster serves them.
package kinds

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Kind is a kind with the versions whose fields the clients know, best first.
type Kind struct {
	schema.GroupKind
	Versions []string
}

func kind(group, name string, versions ...string) Kind {
	return Kind{schema.GroupKind{Group: group, Kind: name}, versions}
}

// The kinds.
var (
	Node               = kind("", "Node", "v1")
	Secret             = kind("", "Secret", "v1")
	Machine            = kind("cluster.x-k8s.io", "Machine", "v1beta2", "v1beta1")
	MachineSet         = kind("cluster.x-k8s.io", "MachineSet", "v1beta2", "v1beta1")
	HostedCluster      = kind("hypershift.openshift.io", "HostedCluster", "v1beta1")
	HostedControlPlane = kind("hypershift.openshift.io", "HostedControlPlane", "v1beta1")
	NodeClass          = kind("karpenter.hypershift.openshift.io", "OpenshiftEC2NodeClass", "v1")
	NodeClaim          = kind("karpenter.sh", "NodeClaim", "v1")
	Shoot              = kind("core.gardener.cloud", "Shoot", "v1beta1")
	Worker             = kind("extensions.gardener.cloud", "Worker", "v1alpha1")
)

// Served is a kind at the version in which one cluster's objects are read.
type Served struct {
	gvk    schema.GroupVersionKind
	scheme *runtime.Scheme
	// versions are all that the clients know.
	versions []string
}

// In finds the version to read. One that the scheme has a Go type for comes first,
// so that an operator's informers are shared. The error of a kind that is not
// served satisfies meta.IsNoMatchError.
func (k Kind) In(c client.Client) (Served, error) {
	var served []schema.GroupVersionKind
	for _, version := range k.Versions {
		if _, err := c.RESTMapper().RESTMapping(k.GroupKind, version); err == nil {
			served = append(served, k.WithVersion(version))
		} else if !meta.IsNoMatchError(err) {
			return Served{}, fmt.Errorf("looking for the API of %s: %w", k.GroupKind, err)
		}
	}
	if len(served) == 0 {
		return Served{}, notServed{k}
	}
	best := max(0, slices.IndexFunc(served, c.Scheme().Recognizes))
	return Served{gvk: served[best], scheme: c.Scheme(), versions: k.Versions}, nil
}

type notServed struct{ kind Kind }

func (e notServed) Error() string {
	return fmt.Sprintf("the cluster does not serve %s at %s", e.kind.GroupKind, strings.Join(e.kind.Versions, " or "))
}

func (e notServed) Unwrap() error { return &meta.NoKindMatchError{GroupKind: e.kind.GroupKind} }

// New returns an empty object, typed if the scheme has the type.
func (s Served) New() client.Object {
	return s.newOf(s.gvk.Kind, &unstructured.Unstructured{}).(client.Object)
}

// newOf returns a new value of the scheme's Go type for a kind, or else the fallback with that kind set.
func (s Served) newOf(kind string, fallback runtime.Unstructured) runtime.Object {
	gvk := s.gvk.GroupVersion().WithKind(kind)
	typed, err := s.scheme.New(gvk)
	if _, generic := typed.(runtime.Unstructured); err == nil && !generic {
		return typed
	}
	fallback.GetObjectKind().SetGroupVersionKind(gvk)
	return fallback
}

// Get returns nil for an object that does not exist.
func (s Served) Get(ctx context.Context, from client.Reader, key client.ObjectKey) (client.Object, error) {
	o := s.New()
	if err := from.Get(ctx, key, o); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return o, nil
}

// List returns the objects that the options select, from one call.
func (s Served) List(ctx context.Context, from client.Reader, options ...client.ListOption) ([]client.Object, error) {
	objects, _, err := s.page(ctx, from, options...)
	return objects, err
}

// ListPaged is List for an API server, which it asks for a few hundred at a time.
func (s Served) ListPaged(
	ctx context.Context, from client.Reader, options ...client.ListOption,
) ([]client.Object, error) {
	var all []client.Object
	var next string
	for {
		paged := append(slices.Clip(options), client.Limit(500), client.Continue(next))
		objects, more, err := s.page(ctx, from, paged...)
		all = append(all, objects...)
		if err != nil || more == "" {
			return all, err
		}
		next = more
	}
}

func (s Served) page(
	ctx context.Context, from client.Reader, options ...client.ListOption,
) (objects []client.Object, next string, err error) {
	list := s.newOf(s.gvk.Kind+"List", &unstructured.UnstructuredList{}).(client.ObjectList)
	if err := from.List(ctx, list, options...); err != nil {
		return nil, "", err
	}
	err = meta.EachListItem(list, func(item runtime.Object) error {
		objects = append(objects, item.(client.Object))
		return nil
	})
	return objects, list.GetContinue(), err
}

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
