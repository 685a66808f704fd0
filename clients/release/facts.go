package release

import (
	"context"
	"slices"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/operator-verdict/verdict/clients/internal/loop"
	verdictv1 "github.com/operator-verdict/verdict/gen/verdict/v1"
	"github.com/operator-verdict/verdict/internal/contract"
	"github.com/operator-verdict/verdict/internal/fault"
	"github.com/operator-verdict/verdict/internal/object"
)

// Facts is the objects that the decision is made from, typed or unstructured.
type Facts struct {
	// NodeClass is the OpenshiftEC2NodeClass.
	NodeClass client.Object
	// ControlPlane is the HostedControlPlane. If nil, the answer is WAIT.
	ControlPlane client.Object
	// NodeClaims get an answer each. Those of other classes are ignored.
	NodeClaims []client.Object
	// Graph resolves a pin. If nil, a class keeps a pin that it already runs, and waits with any other.
	Graph *Graph
}

// ClassOf returns the name of a NodeClaim's class.
func ClassOf(nodeClaim client.Object) (string, error) {
	view, err := object.Read[claimView](nodeClaim)
	name := view.Spec.NodeClassRef.Name
	if err == nil && name == "" {
		err = object.Blame(nodeClaim, fault.BadInput("spec.nodeClassRef.name: is required"))
	}
	return name, err
}

// Request turns the facts into a request. It looks a pin up in the graph, and a
// graph that cannot be read is a fact like any other, not an error.
func Request(ctx context.Context, facts Facts) (*verdictv1.DecideReleaseRequest, error) {
	return newRequest(ctx, facts, waitForGraph)
}

// newRequest returns loop.ErrNotYet if it leaves a slow graph. The request then lacks only the lookup.
func newRequest(ctx context.Context, facts Facts, wait patience) (*verdictv1.DecideReleaseRequest, error) {
	if object.Absent(facts.NodeClass) {
		return nil, fault.BadInput("the facts have no node class")
	}
	class, err := object.Read[classView](facts.NodeClass)
	if err != nil {
		return nil, err
	}
	request := &verdictv1.DecideReleaseRequest{NodeClass: &verdictv1.NodeClass{
		Name: facts.NodeClass.GetName(), PinnedVersion: class.Spec.Version,
		Current: releaseView{Version: class.Status.Version, Image: class.Status.ReleaseImage}.proto(),
	}}
	for _, claim := range facts.NodeClaims {
		name, err := ClassOf(claim)
		if err != nil {
			return nil, err
		}
		if name == facts.NodeClass.GetName() {
			request.NodeClaims = append(request.NodeClaims, claim.GetName())
		}
	}
	if object.Absent(facts.ControlPlane) {
		return request, nil
	}

	plane, err := object.Read[controlPlaneView](facts.ControlPlane)
	if err != nil {
		return nil, err
	}
	request.Labels = contract.RequestLabels(facts.ControlPlane.GetLabels())
	_, skipValidation := plane.Metadata.Annotations[skipValidationAnnotation]
	observed := plane.Status.ControlPlaneVersion.ObservedGeneration
	request.ControlPlane = &verdictv1.ControlPlane{
		Namespace:             facts.ControlPlane.GetNamespace(),
		VersionStatus:         plane.Status.VersionStatus.proto(),
		ControlPlaneVersion:   plane.Status.ControlPlaneVersion.proto(),
		UpgradeAge:            upgradeAge(time.Now(), plane.Status.ControlPlaneVersion, plane.Status.VersionStatus),
		RequestedImage:        plane.Spec.ReleaseImage,
		NetworkType:           plane.Spec.Networking.NetworkType,
		Platform:              plane.Spec.Platform.Type,
		SkipReleaseValidation: skipValidation,
		SpecUnobserved:        observed > 0 && observed < plane.Metadata.Generation,
	}
	if pin := class.Spec.Version; pin != "" {
		q := query{pin: pin, channel: plane.Spec.Channel, updateService: plane.Spec.UpdateService, wait: wait}
		request.Graph = facts.Graph.lookup(ctx, q)
		if request.Graph == nil {
			return request, loop.ErrNotYet
		}
	}
	return request, nil
}

// upgradeAge counts from the first attempt since the last completed release. An
// upgrade that is retargeted keeps its age, since the held token keeps its own.
func upgradeAge(now time.Time, statuses ...versionStatusView) *durationpb.Duration {
	var starts []time.Time
	for _, status := range statuses {
		starts = append(starts, status.attemptTimes()...)
	}
	if len(starts) == 0 {
		return nil
	}
	first := slices.MinFunc(starts, time.Time.Compare)
	return durationpb.New(max(0, now.Sub(first)).Truncate(time.Second))
}
