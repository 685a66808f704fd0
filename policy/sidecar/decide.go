package sidecar

import (
	"cmp"
	"path"
	"slices"
	"strings"

	verdictv1 "github.com/operator-verdict/verdict/gen/verdict/v1"
	"github.com/operator-verdict/verdict/policy/internal/rule"
)

const (
	reasonNoTokenNeeded     rule.Reason = "NoTokenNeeded"
	reasonOneShot           rule.Reason = "OneShot"
	reasonModeForced        rule.Reason = "ModeForced"
	reasonPolicyContainer   rule.Reason = "PolicyRequiresContainer"
	reasonGateOff           rule.Reason = "FeatureGateOff"
	reasonServerTooOld      rule.Reason = "APIServerTooOld"
	reasonKubeletTooOld     rule.Reason = "KubeletTooOld"
	reasonNativeSupported   rule.Reason = "NativeSidecarSupported"
	reasonJobNeverFinishes  rule.Reason = "JobWouldNeverFinish"
	reasonVolumeMissing     rule.Reason = "VolumeMissing"
	reasonTokenPathOccupied rule.Reason = "TokenPathOccupied" //nolint:gosec // Not a credential.
	reasonWindowsPod        rule.Reason = "WindowsPod"
	reasonCannotBeOneShot   rule.Reason = "MinterCannotBeOneShot"
	reasonLimitBelowRequest rule.Reason = "LimitBelowRequest"
)

const (
	asContainer     = verdictv1.Placement_PLACEMENT_CONTAINER
	asNativeSidecar = verdictv1.Placement_PLACEMENT_NATIVE_SIDECAR
	asInitContainer = verdictv1.Placement_PLACEMENT_INIT_CONTAINER
)

// Decide says which minters a workload gets, and where.
func (p Policy) Decide(request *verdictv1.DecideSidecarRequest) (*verdictv1.DecideSidecarResponse, error) {
	f, err := readFacts(request)
	if err != nil {
		return nil, err
	}
	t := rule.NewTrace(request.GetExplain())
	minters, decision := p.decide(f, t)
	workload := request.GetWorkload()
	subject := &verdictv1.Subject{
		Kind: workload.GetKind(), Namespace: workload.GetNamespace(), Name: workload.GetName(),
	}
	return &verdictv1.DecideSidecarResponse{Decision: t.Finish(decision, subject), Minters: minters}, nil
}

func (p Policy) decide(f facts, t *rule.Trace) ([]*verdictv1.Minter, *verdictv1.Decision) {
	var tokens []token
	takesCloudToken := slices.Contains(p.cloudPlatforms, f.GetPlatform())
	if f.cloud && t.Check("the platform takes a cloud token", takesCloudToken, "platform", f.GetPlatform()) {
		tokens = append(tokens, cloudToken)
	}
	if t.Check("an apiserver token is asked for", f.apiserver) {
		tokens = append(tokens, apiserverToken)
	}
	if len(tokens) == 0 {
		return nil, rule.None(reasonNoTokenNeeded, "platform %s takes no cloud token", f.GetPlatform())
	}

	placement, decision := p.place(f, t)
	minters := make([]*verdictv1.Minter, len(tokens))
	for i, token := range tokens {
		minters[i] = p.minter(f, token, placement)
		if f.GetWorkload() == nil {
			continue
		}
		if rejection := checkFit(f, minters[i], t); rejection != nil {
			return nil, rejection
		}
	}
	return minters, decision
}

// place is the table of placements: the first row that matches.
func (p Policy) place(f facts, t *rule.Trace) (verdictv1.Placement, *verdictv1.Decision) {
	mode := f.GetMode()
	gate := f.GetSidecarGate()
	least := p.minimumVersion
	if gate == verdictv1.FeatureGate_FEATURE_GATE_ON && least == nativeByDefault {
		least = nativeBehindGate
	}

	switch {
	case t.Check("the token is minted once", f.GetOneShot()):
		return asInitContainer, rule.Apply(reasonOneShot, "a one-shot minter runs as an init container")
	case t.Check("the request forces a native sidecar", mode == verdictv1.SidecarMode_SIDECAR_MODE_NATIVE):
		return asNativeSidecar, rule.Apply(reasonModeForced, "the request forces a native sidecar")
	case t.Check("the request forces a container", mode == verdictv1.SidecarMode_SIDECAR_MODE_CONTAINER):
		return asContainer, rule.Apply(reasonModeForced, "the request forces an ordinary container")
	case t.Check("the policy requires a container", p.mode == modeContainer, "mode", p.mode):
		return asContainer, rule.Apply(reasonPolicyContainer, "the policy requires an ordinary container")
	case t.Check("the feature gate is off", gate == verdictv1.FeatureGate_FEATURE_GATE_OFF, "gate", gate.String()):
		return asContainer, rule.Apply(reasonGateOff,
			"the SidecarContainers gate is off, so the minter is an ordinary container")
	case t.Check("the API server is too old", f.server.before(least),
		"version", f.server.String(), "minimum", least.String()):
		return asContainer, rule.Apply(reasonServerTooOld,
			"Kubernetes %s is older than %s, so the minter is an ordinary container", f.server, least)
	case len(f.GetKubeletVersions()) > 0 && t.Check("a kubelet is too old", f.oldestKubelet.before(least),
		"oldest", f.oldestKubelet.String(), "minimum", least.String()):
		return asContainer, rule.Apply(reasonKubeletTooOld,
			"a kubelet at %s is older than %s, so the minter is an ordinary container", f.oldestKubelet, least)
	default:
		return asNativeSidecar, rule.Apply(reasonNativeSupported,
			"Kubernetes %s runs native sidecars, so the token exists before the first container starts", f.server)
	}
}

// checkFit returns a rejection if the minter would break the pod, and else nil.
func checkFit(f facts, minter *verdictv1.Minter, t *rule.Trace) *verdictv1.Decision {
	kind := f.GetWorkload().GetKind()
	name := minter.GetName()
	forced := f.GetMode() != verdictv1.SidecarMode_SIDECAR_MODE_UNSPECIFIED
	blocksJob := minter.GetPlacement() == asContainer && !forced && f.runsToCompletion()
	missing := missingVolume(f, minter)
	occupant := occupantOfTokenPath(f, minter.GetTokenVolume())
	longRunning := strings.Join(f.container(name).GetLongRunningFields(), ", ")
	tooLow := limitBelowRequest(minter)

	switch {
	case t.Check("the pod runs on Windows", f.GetWorkload().GetWindows()):
		return rule.Reject(reasonWindowsPod, "the pod runs on Windows, and %s is a Linux program", name)
	case t.Check("the minter would keep a Job running", blocksJob, "minter", name, "kind", kind):
		return rule.Reject(reasonJobNeverFinishes,
			"%s would be an ordinary container here, so the %s would never finish; make it one-shot or force the mode",
			name, cmp.Or(kind, "pod"))
	case t.Check("a volume that the minter mounts is missing", missing != "", "minter", name, "missing", missing):
		return rule.Reject(reasonVolumeMissing,
			"%s mounts the volume %s, which the pod does not have; add it, or name the pod's own kubeconfig volume",
			name, missing)
	case t.Check("another volume is mounted at the token's path", occupant != "", "minter", name, "volume", occupant):
		return rule.Reject(reasonTokenPathOccupied,
			"container %s already mounts the volume %s at %s, where the token would go",
			f.reader().GetName(), occupant, minter.GetTokenVolume().GetMountPath())
	case longRunning != "" && t.Check("the minter would be an init container with fields that those may not have",
		minter.GetPlacement() == asInitContainer, "minter", name, "fields", longRunning):
		return rule.Reject(reasonCannotBeOneShot,
			"%s has %s, which an ordinary init container may not have; remove that first", name, longRunning)
	case len(minter.GetLimits()) > 0 && t.Check("a limit is below its request", tooLow != "", "minter", name):
		return rule.Reject(reasonLimitBelowRequest,
			"the policy gives %s a %s limit below its request; change sidecar.limits or sidecar.requests",
			name, tooLow)
	default:
		return nil
	}
}

func missingVolume(f facts, minter *verdictv1.Minter) string {
	for _, mount := range minter.GetVolumeMounts() {
		name := mount.GetName()
		if name != minter.GetTokenVolume().GetName() && !slices.Contains(f.GetWorkload().GetVolumes(), name) {
			return name
		}
	}
	return ""
}

func occupantOfTokenPath(f facts, volume *verdictv1.TokenVolume) string {
	if volume == nil {
		return ""
	}
	for _, mount := range f.reader().GetVolumeMounts() {
		if mount.GetName() != volume.GetName() && path.Clean(mount.GetMountPath()) == volume.GetMountPath() {
			return mount.GetName()
		}
	}
	// A container may not have one volume both as a device and as a mount.
	for _, device := range f.reader().GetVolumeDevices() {
		if device.GetName() == volume.GetName() || path.Clean(device.GetMountPath()) == volume.GetMountPath() {
			return device.GetName()
		}
	}
	return ""
}
