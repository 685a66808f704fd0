package decisions

import (
	"context"
	"errors"
	"reflect"
	"slices"

	"google.golang.org/protobuf/proto"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/operator-verdict/verdict/clients/node"
	"github.com/operator-verdict/verdict/clients/release"
	"github.com/operator-verdict/verdict/clients/secret"
	"github.com/operator-verdict/verdict/clients/shoot"
	"github.com/operator-verdict/verdict/internal/hypershift"
	"github.com/operator-verdict/verdict/internal/kinds"
)

// readBesideRequests are the fields of each kind that can change a plan and that requestsAbout may not show.
// Copies of a kind that is not listed must be identical.
var readBesideRequests = map[schema.GroupKind][][]string{
	kinds.Node.GroupKind:          {{"spec", "providerID"}},
	kinds.Machine.GroupKind:       {{"spec", "providerID"}, {"status", "nodeRef"}},
	kinds.MachineSet.GroupKind:    {},
	kinds.HostedCluster.GroupKind: {},
	kinds.HostedControlPlane.GroupKind: {
		{"spec", "channel"}, {"spec", "updateService"},
		{"status", "versionStatus", "history"}, {"status", "controlPlaneVersion", "history"},
	},
	kinds.NodeClass.GroupKind: {{"metadata", "generation"}, {"status", "conditions"}},
	kinds.NodeClaim.GroupKind: {{"spec", "nodeClassRef"}},
	kinds.Shoot.GroupKind:     {{"status", "technicalID"}, {"status", "gardener", "version"}},
	kinds.Worker.GroupKind:    {{"status", "inPlaceUpdates"}},
	kinds.Secret.GroupKind: {
		{"data"}, {"stringData"},
		{"metadata", "ownerReferences"}, {"metadata", "annotations", hypershift.HostedClusterAnnotation},
	},
}

// sameFacts says whether two copies of an object lead to the same decisions.
func sameFacts(a, b *unstructured.Unstructured) bool {
	paths, listed := readBesideRequests[kindOf(a)]
	differs := func(path []string) bool {
		x, _, errX := unstructured.NestedFieldNoCopy(a.Object, path...)
		y, _, errY := unstructured.NestedFieldNoCopy(b.Object, path...)
		return errX != nil || errY != nil || !reflect.DeepEqual(x, y)
	}
	if !listed || slices.ContainsFunc(paths, differs) {
		return false
	}
	x, errX := requestsAbout(a)
	y, errY := requestsAbout(b)
	return errX == nil && errY == nil && slices.EqualFunc(x, y, proto.Equal)
}

// requestsAbout returns the requests that the clients build from one object alone.
func requestsAbout(o client.Object) ([]proto.Message, error) {
	only := []client.Object{o}
	anyClass := &unstructured.Unstructured{}
	anyClass.SetGroupVersionKind(kinds.NodeClass.WithVersion(kinds.NodeClass.Versions[0]))
	var requests []proto.Message
	var errs []error
	add := func(request proto.Message, err error) {
		requests = append(requests, request)
		errs = append(errs, err)
	}
	ctx := context.Background() // Without a graph, nothing is fetched.
	switch kindOf(o) {
	case kinds.Node.GroupKind:
		add(node.Request(node.Facts{Nodes: only}))
	case kinds.Machine.GroupKind:
		add(node.Request(node.Facts{Namespace: o.GetNamespace(), Machines: only}))
	case kinds.MachineSet.GroupKind:
		add(node.Request(node.Facts{Namespace: o.GetNamespace(), MachineSets: only}))
	case kinds.HostedCluster.GroupKind:
		add(secret.Request(secret.Facts{Hosted: o}))
	case kinds.HostedControlPlane.GroupKind:
		add(node.Request(node.Facts{ControlPlane: o}))
		add(secret.Request(secret.Facts{Hosted: o}))
		request, err := release.Request(ctx, release.Facts{NodeClass: anyClass, ControlPlane: o})
		if controlPlane := request.GetControlPlane(); controlPlane != nil {
			controlPlane.UpgradeAge = nil // It goes with the clock, so the history is compared instead.
		}
		add(request, err)
	case kinds.NodeClass.GroupKind:
		add(release.Request(ctx, release.Facts{NodeClass: o}))
	case kinds.NodeClaim.GroupKind:
		anyClass.SetName(stringAt(o, "spec", "nodeClassRef", "name"))
		add(release.Request(ctx, release.Facts{NodeClass: anyClass, NodeClaims: only}))
	case kinds.Shoot.GroupKind:
		add(shoot.Request(shoot.Facts{Shoot: o}))
	}
	return requests, errors.Join(errs...)
}
