package release

import (
	"google.golang.org/protobuf/types/known/durationpb"

	verdictv1 "github.com/operator-verdict/verdict/gen/verdict/v1"
	"github.com/operator-verdict/verdict/internal/hypershift"
	"github.com/operator-verdict/verdict/policy/internal/rule"
)

const (
	reasonAlreadyOnUpgrade rule.Reason = "AlreadyOnUpgrade"
	reasonCompleted        rule.Reason = "CompletedRelease"
	reasonFirstInstall     rule.Reason = "FirstInstall"
	reasonDesired          rule.Reason = "DesiredRelease"
	reasonNoHistory        rule.Reason = "NoReleaseHistory"
)

const (
	stateCompleted = "Completed"
	statePartial   = "Partial"
)

// unpinned takes image and version from one entry of the control plane's history.
func (p Policy) unpinned(current *verdictv1.Release, controlPlane *verdictv1.ControlPlane, t *rule.Trace) outcome {
	status := controlPlane.GetVersionStatus()
	if p.history == historyControlPlane {
		status = controlPlane.GetControlPlaneVersion()
	}
	desired := status.GetDesired()
	newest := first(status.GetHistory(), "")
	completed := latestCompleted(status.GetHistory())
	partial := first(status.GetHistory(), statePartial)

	take := func(version, image string, reason rule.Reason, why string) outcome {
		if image == "" {
			// An older entry would move the nodes back, and an empty image would erase theirs.
			return outcome{decision: rule.Wait(retryAfter, reasonNoHistory,
				"the entry for %q in status.%s has no image yet", version, p.history)}
		}
		chosen := &verdictv1.Release{Version: version, Image: image}
		return outcome{settle(current, chosen, reason, why, t), chosen, unpinnedConditions()}
	}

	switch {
	case t.Check("the class already runs the upgrade in progress",
		newest.GetState() == statePartial && current.GetImage() != "" && newest.GetImage() == current.GetImage(),
		"history", p.history, "newest state", newest.GetState(),
		"newest image", newest.GetImage(), "class image", current.GetImage()):
		// Going back to the completed release would replace its nodes twice.
		return take(newest.GetVersion(), newest.GetImage(), reasonAlreadyOnUpgrade,
			"which is still rolling out and whose image it already has")
	case t.Check("a release has completed", completed != nil, "latest completed", completed.GetVersion()):
		return take(completed.GetVersion(), completed.GetImage(), reasonCompleted,
			"the last release that the control plane completed")
	case t.Check("a first release is being installed", partial != nil, "first partial", partial.GetVersion()):
		return take(partial.GetVersion(), partial.GetImage(), reasonFirstInstall,
			"which the control plane is installing with none completed")
	case t.Check("the class is new and a release is desired", current.GetImage() == "" && desired.GetImage() != "",
		"class image", current.GetImage(), "desired image", desired.GetImage()):
		return take(desired.GetVersion(), desired.GetImage(), reasonDesired,
			"the desired release, as it has none and the history is empty")
	default:
		return outcome{decision: rule.Wait(retryAfter, reasonNoHistory,
			"the control plane's status.%s has no Completed or Partial entry yet", p.history)}
	}
}

// hold says whether node configuration must stay as it is. A change to it replaces the
// nodes, and the class's move at the end of the upgrade would replace them again.
func (p Policy) hold(
	request *verdictv1.DecideReleaseRequest, response *verdictv1.DecideReleaseResponse, t *rule.Trace,
) {
	controlPlane := request.GetControlPlane()
	age := controlPlane.GetUpgradeAge().AsDuration()
	decision := response.GetDecision()
	if controlPlane.GetRequestedImage() != "" {
		response.HoldLimit = durationpb.New(p.holdLimit)
	}

	switch {
	case !isUpgrading(controlPlane, t) && !awaitsUpgrade(request, response.GetRelease(), t):
	case t.Check("the upgrade is too old to hold for", age >= p.holdLimit,
		"age", age.String(), "limit", p.holdLimit.String()):
		response.HoldExpired = true
		decision.Message += "; the hold on node configuration has ended, as the upgrade is over " +
			formatDuration(p.holdLimit) + " old"
	default:
		response.HoldNodeConfiguration = true
		decision.Message += "; node configuration is held while the control plane upgrades"
	}
}

func isUpgrading(controlPlane *verdictv1.ControlPlane, t *rule.Trace) bool {
	status := controlPlane.GetControlPlaneVersion()
	desired := status.GetDesired().GetImage()
	completed := first(status.GetHistory(), stateCompleted)
	upgrading := desired != "" && completed != nil && completed.GetImage() != desired
	return t.Check("the control plane is upgrading", upgrading,
		"desired image", desired, "completed image", completed.GetImage())
}

// awaitsUpgrade covers both ends of an upgrade: user data can follow the spec before the
// status shows anything, and the class moves only after the control plane has finished.
func awaitsUpgrade(request *verdictv1.DecideReleaseRequest, release *verdictv1.Release, t *rule.Trace) bool {
	controlPlane := request.GetControlPlane()
	return controlPlane.GetRequestedImage() != "" &&
		t.Check("the spec asks for another release than the class's",
			hypershift.RequestsOtherRelease(controlPlane, release),
			"requested image", controlPlane.GetRequestedImage(), "class image", release.GetImage())
}

// first returns the first entry in a state, or in any if state is empty.
func first(history []*verdictv1.HistoryEntry, state string) *verdictv1.HistoryEntry {
	for _, entry := range history {
		if state == "" || entry.GetState() == state {
			return entry
		}
	}
	return nil
}

// latestCompleted prefers an entry with a time, and on a tie the earlier position.
func latestCompleted(history []*verdictv1.HistoryEntry) *verdictv1.HistoryEntry {
	var latest *verdictv1.HistoryEntry
	for _, entry := range history {
		if entry.GetState() == stateCompleted && (latest == nil || completedLater(entry, latest)) {
			latest = entry
		}
	}
	return latest
}

func completedLater(a, b *verdictv1.HistoryEntry) bool {
	at := a.GetCompletionTime()
	bt := b.GetCompletionTime()
	return at != nil && (bt == nil || at.AsTime().After(bt.AsTime()))
}
