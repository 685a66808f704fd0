package plan

import (
	"context"
	"maps"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/operator-verdict/verdict/clients"
	"github.com/operator-verdict/verdict/clients/release"
	"github.com/operator-verdict/verdict/cmd/verdict/internal/plain"
	"github.com/operator-verdict/verdict/internal/fault"
	"github.com/operator-verdict/verdict/internal/kinds"
)

func (r *run) releases(ctx context.Context) error {
	claims := r.claimsByClass()
	classes := r.in.all(kinds.NodeClass)
	if len(classes) == 0 {
		return nil
	}
	controlPlane, usable, err := r.controlPlane()
	if !usable {
		return r.report(err)
	}
	for _, class := range classes {
		answer, err := release.Decide(ctx, r.Conn, release.Facts{NodeClass: class, ControlPlane: controlPlane, NodeClaims: claims[class.GetName()], Graph: r.Graph})
		if err == nil {
			r.addRelease(answer)
		} else if err := r.report(err); err != nil {
			return err
		}
	}
	return nil
}

func (r *run) claimsByClass() map[string][]client.Object {
	claims := map[string][]client.Object{}
	for _, claim := range r.in.all(kinds.NodeClaim) {
		if class, err := release.ClassOf(claim); err != nil {
			_ = r.report(err) // It is always bad input.
		} else {
			claims[class] = append(claims[class], claim)
		}
	}
	for _, class := range slices.Sorted(maps.Keys(claims)) {
		if !slices.ContainsFunc(r.in.all(kinds.NodeClass), func(o client.Object) bool { return o.GetName() == class }) {
			r.notef("%s left undecided: the input has no usable OpenshiftEC2NodeClass %s", plain.Count(len(claims[class]), "NodeClaim"), class)
		}
	}
	return claims
}

// controlPlane returns the guest's, which may be nil and still usable.
func (r *run) controlPlane() (found client.Object, usable bool, err error) {
	namespace, err := r.guestNamespace(kinds.HostedControlPlane)
	if err != nil {
		return nil, false, err
	}
	switch all := r.in.inNamespace(kinds.HostedControlPlane, namespace); {
	case r.in.isBroken(kinds.HostedControlPlane, client.ObjectKey{Namespace: namespace}):
		r.notef("the node classes are left undecided, as their HostedControlPlane could not be used")
		return nil, false, nil
	case len(all) > 1:
		return nil, false, fault.BadInput("the input has %d HostedControlPlanes%s, and a guest cluster has one", len(all), in(namespace))
	case len(all) == 0:
		r.notef("the input has node classes and no HostedControlPlane%s; add the management cluster's", in(namespace))
		return nil, true, nil
	default:
		return all[0], true, nil
	}
}

func (r *run) addRelease(answer release.Answer) {
	r.plan.Rows = append(r.plan.Rows, Row{Name: "release", Change: answer.Change, Hold: &answer.HoldNodeConfiguration})
	for _, claim := range answer.NodeClaims {
		r.plan.Rows = append(r.plan.Rows, Row{
			Name:   "release",
			Change: clients.Change{Decision: claim.GetDecision(), Policy: answer.Policy, ID: answer.ID},
			Claim:  &Claim{claim.GetRelease().GetImage(), claim.GetRelease().GetVersion(), claim.GetReplaced()},
		})
	}
	if answer.Decision.GetReason() == "GraphUnavailable" && r.Graph == nil {
		r.notef("a pinned class needs the release graph; give it with --release-graph")
	}
}
