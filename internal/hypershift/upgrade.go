package hypershift

import (
	"strings"

	verdictv1 "github.com/operator-verdict/verdict/gen/verdict/v1"
)

// RequestsOtherRelease says whether a control plane's spec asks for another release than a class's.
// The rule holds node configuration by it, and so does a client that has no answer.
func RequestsOtherRelease(controlPlane *verdictv1.ControlPlane, class *verdictv1.Release) bool {
	requested := controlPlane.GetRequestedImage()
	_, requestedDigest, requestedByDigest := strings.Cut(requested, "@")
	_, classDigest, classByDigest := strings.Cut(class.GetImage(), "@")
	switch {
	case requested == "" || class.GetImage() == "":
		return false
	case requestedByDigest && classByDigest:
		return requestedDigest != classDigest // The status may name a mirror.
	case !classByDigest:
		return requested != class.GetImage()
	}
	// HyperShift resolves a tag before it shows in the status, so only the status can be compared.
	differs := func(status *verdictv1.VersionStatus) bool {
		desired := status.GetDesired().GetVersion()
		return desired != "" && desired != class.GetVersion()
	}
	return controlPlane.GetSpecUnobserved() ||
		differs(controlPlane.GetControlPlaneVersion()) || differs(controlPlane.GetVersionStatus())
}
