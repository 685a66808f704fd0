// Package release asks which OpenShift release a Karpenter node class and its
// NodeClaims use, and writes the answer.
package release

import (
	"context"
	"slices"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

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
		if name, err := ClassOf(claim); err != nil {
			return nil, err
		} else if name == facts.NodeClass.GetName() {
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
	request.ControlPlane = &verdictv1.ControlPlane{
		Namespace:             facts.ControlPlane.GetNamespace(),
		VersionStatus:         plane.Status.VersionStatus.proto(),
		ControlPlaneVersion:   plane.Status.ControlPlaneVersion.proto(),
		UpgradeAge:            upgradeAge(time.Now(), plane.Status.ControlPlaneVersion, plane.Status.VersionStatus),
		RequestedImage:        plane.Spec.ReleaseImage,
		NetworkType:           plane.Spec.Networking.NetworkType,
		Platform:              plane.Spec.Platform.Type,
		SkipReleaseValidation: metav1.HasAnnotation(metav1.ObjectMeta{Annotations: facts.ControlPlane.GetAnnotations()}, skipValidationAnnotation),
	}
	observed := plane.Status.ControlPlaneVersion.ObservedGeneration
	request.ControlPlane.SpecUnobserved = observed > 0 && observed < plane.Metadata.Generation
	if pin := class.Spec.Version; pin != "" {
		request.Graph = facts.Graph.lookup(ctx, query{pin: pin, channel: plane.Spec.Channel, updateService: plane.Spec.UpdateService})
	}
	return request, nil
}

func (r releaseView) proto() *verdictv1.Release {
	if r == (releaseView{}) {
		return nil
	}
	return &verdictv1.Release{Version: r.Version, Image: r.Image}
}

func (s versionStatusView) proto() *verdictv1.VersionStatus {
	if s.Desired == (releaseView{}) && len(s.History) == 0 {
		return nil
	}
	status := &verdictv1.VersionStatus{Desired: s.Desired.proto()}
	for _, entry := range s.History {
		status.History = append(status.History, &verdictv1.HistoryEntry{
			State: entry.State, Version: entry.Version, Image: entry.Image, CompletionTime: entry.CompletionTime.Proto(),
		})
	}
	return status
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

// attemptTimes returns when each attempt since the last completed release started.
func (s versionStatusView) attemptTimes() []time.Time {
	var starts []time.Time
	for _, entry := range s.History {
		if entry.State == "Completed" {
			break
		}
		if !entry.StartedTime.IsZero() {
			starts = append(starts, entry.StartedTime.Time)
		}
	}
	return starts
}
