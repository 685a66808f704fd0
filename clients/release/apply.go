package release

import (
	"context"
	"fmt"
	"slices"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/operator-verdict/verdict/clients"
	"github.com/operator-verdict/verdict/clients/internal/ask"
	verdictv1 "github.com/operator-verdict/verdict/gen/verdict/v1"
	"github.com/operator-verdict/verdict/internal/object"
)

// Answer is the change to a node class, and what else the operator needs to know.
type Answer struct {
	// Change is to be written to the guest cluster.
	clients.Change
	// Release is the one to build user data and choose AMIs from. It is nil while the class has none.
	Release *verdictv1.Release
	// HoldNodeConfiguration says that Hold will keep all in an EC2NodeClass that would replace its nodes.
	HoldNodeConfiguration bool
	// NodeClaims has the answer for each NodeClaim of the class among the facts.
	NodeClaims []*verdictv1.NodeClaimDecision

	// intent is equal for two answers that write the same.
	intent string
	// holdLimit is how long Hold may keep a change back, or nil for the default.
	holdLimit *durationpb.Duration
}

// Decide asks about a node class.
func Decide(ctx context.Context, conn grpc.ClientConnInterface, facts Facts) (Answer, error) {
	request, err := Request(ctx, facts)
	if err != nil {
		return Answer{}, err
	}
	response := &verdictv1.DecideReleaseResponse{}
	id, err := ask.Call(ctx, conn, request, response)
	if err != nil {
		return Answer{}, object.Blame(facts.NodeClass, err)
	}
	answer, err := Apply(facts, request, response)
	answer.ID = id
	return answer, err
}

// Apply checks a response against its request, and returns what it does to the node class.
func Apply(facts Facts, request *verdictv1.DecideReleaseRequest, response *verdictv1.DecideReleaseResponse) (Answer, error) {
	if err := check(request, response); err != nil {
		return Answer{}, err
	}
	view, err := object.Read[classView](facts.NodeClass)
	if err != nil {
		return Answer{}, err
	}
	after, err := object.Edit(facts.NodeClass, func(class object.Fields) error {
		if response.GetDecision().GetAction() == verdictv1.Action_ACTION_APPLY {
			setRelease(object.Make(class, "status"), response.GetRelease())
		}
		for _, condition := range response.GetConditions() {
			if !view.has(condition) {
				setCondition(object.Make(class, "status"), condition, view.Metadata.Generation)
			}
		}
		return nil
	})
	return Answer{
		Change:                clients.Change{Decision: response.GetDecision(), Policy: response.GetPolicy(), Before: facts.NodeClass, After: after},
		Release:               response.GetRelease(),
		HoldNodeConfiguration: response.GetHoldNodeConfiguration() || predatesRequestedImage(response) && awaitsUpgrade(request),
		holdLimit:             response.GetHoldLimit(),
		NodeClaims:            response.GetNodeClaims(),
		intent:                fmt.Sprint(response.GetRelease(), response.GetConditions(), view.Metadata.Generation),
	}, err
}

// predatesRequestedImage is true of an answer from a service that reads only the control plane's status.
func predatesRequestedImage(response *verdictv1.DecideReleaseResponse) bool {
	return response.GetHoldLimit() == nil && !response.GetHoldExpired()
}

func setRelease(status object.Fields, release *verdictv1.Release) {
	status["releaseImage"] = release.GetImage()
	if status["version"] = release.GetVersion(); release.GetVersion() == "" {
		delete(status, "version") // The CRD refuses an empty one.
	}
}

// has leaves the wording of a True condition alone. Beside an operator that words
// it otherwise, that would be a difference to report, or to fight over, for nothing.
func (c classView) has(want *verdictv1.Condition) bool {
	return slices.ContainsFunc(c.Status.Conditions, func(have conditionView) bool {
		return have.Type == want.GetType() && have.Status == want.GetStatus() && have.Reason == want.GetReason() &&
			(have.Status == "True" || have.Message == want.GetMessage()) &&
			(c.Metadata.Generation == 0 || have.ObservedGeneration == c.Metadata.Generation)
	})
}

func setCondition(status object.Fields, want *verdictv1.Condition, generation int64) {
	conditions := object.Items(status, "conditions")
	i := slices.IndexFunc(conditions, func(c object.Fields) bool { return c["type"] == want.GetType() })
	if i < 0 {
		i, conditions = len(conditions), append(conditions, object.Fields{"type": want.GetType()})
	}
	c := conditions[i]
	if c["status"] != want.GetStatus() || c["lastTransitionTime"] == nil {
		c["lastTransitionTime"] = time.Now().UTC().Format(time.RFC3339)
	}
	c["status"], c["reason"], c["message"] = want.GetStatus(), want.GetReason(), want.GetMessage()
	if generation > 0 {
		c["observedGeneration"] = generation
	}
	status["conditions"] = object.List(conditions)
}
