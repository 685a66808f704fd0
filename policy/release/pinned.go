package release

import (
	"fmt"
	"strconv"

	verdictv1 "github.com/operator-verdict/verdict/gen/verdict/v1"
	"github.com/operator-verdict/verdict/policy/internal/rule"
)

const (
	reasonPinResolved        rule.Reason = "PinResolved"
	reasonPinKept            rule.Reason = "PinKeptWithoutGraph"
	reasonNoControlPlane     rule.Reason = "ControlPlaneVersionUnknown"
	reasonGraphUnavailable   rule.Reason = "GraphUnavailable"
	reasonInvalidVersion     rule.Reason = "InvalidVersion"
	reasonDowngrade          rule.Reason = "MinorDowngrade"
	reasonNetworkUnsupported rule.Reason = "NetworkTypeUnsupported"
	reasonAboveControlPlane  rule.Reason = "AboveControlPlane"
	reasonTooNew             rule.Reason = "VersionTooNew"
	reasonTooOld             rule.Reason = "VersionTooOld"
	reasonNotInGraph         rule.Reason = "NotInGraph"
)

const (
	networkSDN = "OpenShiftSDN"
	networkOVN = "OVNKubernetes"
	lastOnSDN  = minor(10)
	firstOnOVN = minor(11)
)

// pinned checks a class's spec.version and finds its image. History plays no part.
func (p Policy) pinned(request *verdictv1.DecideReleaseRequest, t *rule.Trace) outcome {
	controlPlane := request.GetControlPlane()
	current := request.GetNodeClass().GetCurrent()
	pin := parseVersion(request.GetNodeClass().GetPinnedVersion())
	plane := parseVersion(controlPlane.GetVersionStatus().GetDesired().GetVersion())
	if !t.Check("the control plane reports its version", plane.text != "", "control plane", plane.text) {
		return outcome{decision: rule.Wait(retryAfter, reasonNoControlPlane,
			"pin %s cannot be checked until the control plane reports its version", pin.text)}
	}
	if rejection := p.checkPin(pin, plane, parseVersion(current.GetVersion()), controlPlane, t); rejection != nil {
		return outcome{decision: rejection, conditions: unresolvedConditions(rejection)}
	}

	accept := func(image string, reason rule.Reason, why string) outcome {
		maxSkew := minor(p.skew) //nolint:gosec // Never negative.
		supported := t.Check("the skew is supported", !pin.above(plane) && plane.minor()-pin.minor() <= maxSkew,
			"pin", pin.text, "control plane", plane.text, "most minors behind", strconv.Itoa(int(p.skew)))
		chosen := &verdictv1.Release{Version: pin.text, Image: image}
		conditions := pinnedConditions(pin.text, plane.text, supported)
		return outcome{settle(current, chosen, reason, why, t), chosen, conditions}
	}

	graph := request.GetGraph()
	found := graph.GetOutcome() == verdictv1.GraphOutcome_GRAPH_OUTCOME_FOUND
	switch {
	case t.Check("the graph has an image for the pin", found && graph.GetPayload() != "",
		"lookup", verdictv1.GraphOutcome_name[int32(graph.GetOutcome())], "payload", graph.GetPayload()):
		return accept(graph.GetPayload(), reasonPinResolved, "its pin")
	case t.Check("the graph was read", found || graph.GetOutcome() == verdictv1.GraphOutcome_GRAPH_OUTCOME_NOT_FOUND):
		return notInGraph("%s has no image for %s", graphName(graph), pin.text)
	case t.Check("the class already runs the pin", current.GetVersion() == pin.text && current.GetImage() != "",
		"class version", current.GetVersion(), "class image", current.GetImage()):
		return accept(current.GetImage(), reasonPinKept, "its pin, while the release graph is unavailable")
	case t.Check("the graph is empty", graph.GetOutcome() == verdictv1.GraphOutcome_GRAPH_OUTCOME_EMPTY):
		return notInGraph("%s is empty, so it has no image for %s; check the channel and the mirror",
			graphName(graph), pin.text)
	default:
		return awaitGraph(pin.text, current, graph)
	}
}

func notInGraph(format string, args ...any) outcome {
	rejection := rule.Reject(reasonNotInGraph, format, args...)
	return outcome{decision: rejection, conditions: unresolvedConditions(rejection)}
}

// awaitGraph leaves the conditions of a class that has a release alone: a False one would
// make the class not ready. A new class is not ready anyway, and its owner needs the cause.
func awaitGraph(pin string, current *verdictv1.Release, graph *verdictv1.GraphLookup) outcome {
	if graph.GetFailure() == "" {
		return outcome{decision: rule.Wait(retryAfter, reasonGraphUnavailable,
			"pin %s needs the release graph, which is not configured or could not be read", pin)}
	}
	wait := rule.Wait(retryAfter, reasonGraphUnavailable,
		"pin %s needs %s, which could not be read: %s", pin, graphName(graph), graph.GetFailure())
	if current.GetImage() != "" {
		return outcome{decision: wait}
	}
	return outcome{decision: wait, conditions: unresolvedConditions(wait)}
}

func graphName(graph *verdictv1.GraphLookup) string {
	if graph.GetChannel() == "" {
		return "the release graph"
	}
	return fmt.Sprintf("the release graph for channel %s and architecture %s",
		graph.GetChannel(), graph.GetArchitecture())
}

// checkPin returns the rejection for the first check that fails, or nil.
func (p Policy) checkPin(
	pin, plane, earlier version, controlPlane *verdictv1.ControlPlane, t *rule.Trace,
) *verdictv1.Decision {
	network := controlPlane.GetNetworkType()
	platform := controlPlane.GetPlatform()
	skip := controlPlane.GetSkipReleaseValidation()

	switch {
	case !t.Check("the pin is a 4.x or 5.x version", pin.knownMajor(), "pin", pin.text):
		return rule.Reject(reasonInvalidVersion, "pin %q is not a 4.x or 5.x version; write it like 4.21.5", pin.text)
	case !t.Check("the control plane has a 4.x or 5.x version", plane.knownMajor(), "control plane", plane.text):
		return rule.Reject(reasonInvalidVersion, "the control plane's %q is not a 4.x or 5.x version", plane.text)
	case t.Check("the pin is below 4.8.0", oldestPin.above(pin), "pin", pin.text):
		return rule.Reject(reasonTooOld, "pin %s is below 4.8.0", pin.text)

	case earlier.valid && !t.Check("the class runs a 4.x or 5.x version", earlier.knownMajor(),
		"earlier", earlier.text):
		return rule.Reject(reasonInvalidVersion, "the class's current %s is not a 4.x or 5.x version", earlier.text)
	case earlier.valid && t.Check("the pin is a minor downgrade", pin.minor() < earlier.minor(),
		"pin", pin.text, "earlier", earlier.text):
		return rule.Reject(reasonDowngrade,
			"pin %s is a lower minor version than the class's %s", pin.text, earlier.text)
	case earlier.valid && t.Check("the pin is a minor upgrade on OpenShiftSDN",
		network == networkSDN && pin.minor() > earlier.minor(), "network", network):
		return rule.Reject(reasonNetworkUnsupported,
			"OpenShiftSDN allows no minor upgrade from %s to %s", earlier.text, pin.text)

	case !earlier.valid && t.Check("the pin is too new for OpenShiftSDN",
		network == networkSDN && platform != "PowerVS" && pin.minor() > lastOnSDN,
		"network", network, "platform", platform):
		return rule.Reject(reasonNetworkUnsupported,
			"OpenShiftSDN allows no new class above %s, and the pin is %s", lastOnSDN, pin.text)
	case !earlier.valid && t.Check("the pin is too old for OVNKubernetes",
		network == networkOVN && pin.minor() < firstOnOVN, "network", network):
		return rule.Reject(reasonNetworkUnsupported,
			"OVNKubernetes needs %s or later, and the pin is %s", firstOnOVN, pin.text)

	case t.Check("the pin's minor is above the control plane's", pin.minor() > plane.minor(),
		"pin", pin.text, "control plane", plane.text):
		return rule.Reject(reasonAboveControlPlane,
			"pin %s is a higher minor version than the control plane's %s", pin.text, plane.text)
	case t.Check("the pin is above the newest supported minor", pin.minor() > p.newest, "newest", p.newest.String()):
		return rule.Reject(reasonTooNew, "pin %s is above %s, the newest supported version", pin.text, p.newest)
	case t.Check("the pin is below the oldest supported minor", pin.minor() < p.oldest && !skip,
		"oldest", p.oldest.String(), "validation skipped", strconv.FormatBool(skip)):
		return rule.Reject(reasonTooOld, "pin %s is below %s, the oldest supported version", pin.text, p.oldest)
	default:
		return nil
	}
}
