package release

import (
	"github.com/operator-verdict/verdict/clients/internal/ask"
	verdictv1 "github.com/operator-verdict/verdict/gen/verdict/v1"
	"github.com/operator-verdict/verdict/internal/fault"
)

// check refuses a release that the facts did not offer: one wrong image replaces every node.
func check(request *verdictv1.DecideReleaseRequest, response *verdictv1.DecideReleaseResponse) error {
	class, release, guest := request.GetNodeClass(), response.GetRelease(), request.GetControlPlane().GetNamespace()
	moves := !same(release, class.GetCurrent())
	if err := ask.Check(response.GetDecision(), &verdictv1.Subject{Kind: "OpenshiftEC2NodeClass", Name: class.GetName(), Cluster: guest}, moves); err != nil {
		return err
	}
	if moves && !offered(request, release) {
		return fault.BadAnswer("the release %q with the image %q is not one that the facts offered", release.GetVersion(), release.GetImage())
	}
	for _, c := range response.GetConditions() {
		own := c.GetType() == "VersionResolved" || c.GetType() == "SupportedVersionSkew"
		if !own || c.GetStatus() != "True" && c.GetStatus() != "False" || c.GetReason() == "" {
			return fault.BadAnswer("the condition %q is not one that the decision covers", c.GetType()+"="+c.GetStatus())
		}
	}

	claims := response.GetNodeClaims()
	if len(claims) != len(request.GetNodeClaims()) {
		return fault.BadAnswer("it is about %d NodeClaims, not %d", len(claims), len(request.GetNodeClaims()))
	}
	for i, claim := range claims {
		if err := ask.Check(claim.GetDecision(), &verdictv1.Subject{Kind: "NodeClaim", Name: request.GetNodeClaims()[i], Cluster: guest}, moves); err != nil {
			return err
		}
		if !same(claim.GetRelease(), release) || claim.GetReplaced() != moves {
			return fault.BadAnswer("that for the NodeClaim %s is not its class's", request.GetNodeClaims()[i])
		}
	}
	return nil
}

func offered(request *verdictv1.DecideReleaseRequest, release *verdictv1.Release) bool {
	if release.GetImage() == "" {
		return false
	}
	if pin := request.GetNodeClass().GetPinnedVersion(); pin != "" {
		return release.GetVersion() == pin && release.GetImage() == request.GetGraph().GetPayload()
	}
	plane := request.GetControlPlane()
	for _, status := range []*verdictv1.VersionStatus{plane.GetVersionStatus(), plane.GetControlPlaneVersion()} {
		if same(release, status.GetDesired()) {
			return true
		}
		for _, entry := range status.GetHistory() {
			if same(release, entry) {
				return true
			}
		}
	}
	return false
}

type versioned interface {
	GetVersion() string
	GetImage() string
}

func same(a, b versioned) bool {
	return a.GetVersion() == b.GetVersion() && a.GetImage() == b.GetImage()
}
