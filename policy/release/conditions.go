package release

import verdictv1 "github.com/operator-verdict/verdict/gen/verdict/v1"

// The types and reasons are the Karpenter operator's. Messages name only what the
// condition is about, so that they cause no write while that stays the same.
const (
	conditionResolved = "VersionResolved"
	conditionSkew     = "SupportedVersionSkew"
)

func condition(kind string, status bool, reason, message string) *verdictv1.Condition {
	c := &verdictv1.Condition{Type: kind, Status: "False", Reason: reason, Message: message}
	if status {
		c.Status = "True"
	}
	return c
}

func unpinnedConditions() []*verdictv1.Condition {
	const reason = "VersionNotSpecified"
	const message = "the class has no spec.version and follows the control plane"
	return []*verdictv1.Condition{
		condition(conditionResolved, true, reason, message),
		condition(conditionSkew, true, reason, message),
	}
}

func pinnedConditions(pin, controlPlane string, supportedSkew bool) []*verdictv1.Condition {
	skew := condition(conditionSkew, true, "AsExpected",
		"version "+pin+" is within the supported skew of the control plane")
	if !supportedSkew {
		skew = condition(conditionSkew, false, "UnsupportedSkew",
			"version "+pin+" is above, or too far behind, the control plane at "+controlPlane)
	}
	resolved := condition(conditionResolved, true, "VersionResolved", "version "+pin+" has a release image")
	return []*verdictv1.Condition{resolved, skew}
}

func unresolvedConditions(d *verdictv1.Decision) []*verdictv1.Condition {
	return []*verdictv1.Condition{condition(conditionResolved, false, "ResolutionFailed", d.GetMessage())}
}
