package sidecar

import (
	"fmt"
	"slices"

	verdictv1 "github.com/operator-verdict/verdict/gen/verdict/v1"
	"github.com/operator-verdict/verdict/internal/fault"
	"github.com/operator-verdict/verdict/internal/hypershift"
)

// facts is a valid request with its versions parsed.
type facts struct {
	*verdictv1.DecideSidecarRequest
	server kubeVersion
	// oldestKubelet is the server's version if no kubelet is known to be older.
	oldestKubelet    kubeVersion
	cloud, apiserver bool
	csi              bool
}

func readFacts(request *verdictv1.DecideSidecarRequest) (facts, error) {
	tokens := request.GetTokens()
	f := facts{
		DecideSidecarRequest: request,
		cloud:                len(tokens) == 0 || slices.Contains(tokens, verdictv1.Token_TOKEN_CLOUD),
		apiserver:            slices.Contains(tokens, verdictv1.Token_TOKEN_APISERVER),
		csi:                  request.GetProfile() == verdictv1.SidecarProfile_SIDECAR_PROFILE_CSI,
	}
	var v fault.Violations
	f.readVersions(&v)
	f.checkMinter(&v)
	f.checkEnums(&v)
	f.checkWorkload(&v)
	return f, v.Err()
}

func (f *facts) readVersions(v *fault.Violations) {
	const notAVersion = "%q is not a version; write it like 1.33.2"
	server, ok := parseKubeVersion(f.GetKubeVersion())
	if !ok {
		v.Addf("kube_version", notAVersion, f.GetKubeVersion())
	}
	f.server = server
	f.oldestKubelet = server
	for i, text := range f.GetKubeletVersions() {
		if kubelet, ok := parseKubeVersion(text); !ok {
			v.Addf(fmt.Sprintf("kubelet_versions[%d]", i), notAVersion, text)
		} else if kubelet.before(f.oldestKubelet) {
			f.oldestKubelet = kubelet
		}
	}
}

func (f *facts) checkMinter(v *fault.Violations) {
	v.Require("platform", f.GetPlatform())
	if known, misspelt := hypershift.MisspeltPlatform(f.GetPlatform()); misspelt {
		v.Addf("platform", "write %q as %q", f.GetPlatform(), known)
	}
	v.Require("image", f.GetImage())
	v.Require("service_account.namespace", f.GetServiceAccount().GetNamespace())
	v.Require("service_account.name", f.GetServiceAccount().GetName())
	if f.apiserver && f.csi {
		v.Addf("tokens", "the csi profile has the cloud token only")
	} else if f.apiserver && f.GetIssuerUrl() == "" {
		v.Addf("issuer_url", "is required for the apiserver token, as its audience")
	}
	if volume := f.GetKubeconfigVolume(); volume == cloudToken.volume || volume == apiserverToken.volume {
		v.Addf("kubeconfig_volume", "%q is the name of a token volume", volume)
	}
}

// checkEnums refuses a newer client's value. To read it as unspecified would
// answer a question that was not asked.
func (f *facts) checkEnums(v *fault.Violations) {
	const unknown = "%d is not a value that this server knows"
	for i, token := range f.GetTokens() {
		if token != verdictv1.Token_TOKEN_CLOUD && token != verdictv1.Token_TOKEN_APISERVER {
			v.Addf(fmt.Sprintf("tokens[%d]", i), "must be TOKEN_CLOUD or TOKEN_APISERVER")
		}
	}
	if _, ok := verdictv1.FeatureGate_name[int32(f.GetSidecarGate())]; !ok {
		v.Addf("sidecar_gate", unknown, f.GetSidecarGate())
	}
	if _, ok := verdictv1.SidecarMode_name[int32(f.GetMode())]; !ok {
		v.Addf("mode", unknown, f.GetMode())
	}
	if _, ok := verdictv1.SidecarProfile_name[int32(f.GetProfile())]; !ok {
		v.Addf("profile", unknown, f.GetProfile())
	}
}

func (f *facts) checkWorkload(v *fault.Violations) {
	switch chosen := f.GetTokenContainer(); {
	case chosen != "" && f.csi:
		v.Addf("token_container", "has no effect in the csi profile, whose pods mount the token themselves")
	case f.GetWorkload() == nil || f.reader() != nil:
	case chosen != "":
		v.Addf("token_container", "the pod has no container %q to read the token", chosen)
	default:
		v.Addf("workload.containers", "the pod has no container to read the token")
	}
	if f.GetKubeconfigSecret() != "" && !f.csi && f.GetWorkload().GetNamespace() == "" {
		v.Addf("workload.namespace", "is required with a kubeconfig secret, which is read from there")
	}
}

// reader is the container that reads the token: the chosen one, or else the first. It is never a minter.
func (f *facts) reader() *verdictv1.Container {
	chosen := f.GetTokenContainer()
	for _, container := range f.GetWorkload().GetContainers() {
		if !f.isMinter(container.GetName()) && (chosen == "" || chosen == container.GetName()) {
			return container
		}
	}
	return nil
}

func (f *facts) isMinter(name string) bool {
	if f.csi {
		return name == csiMinterName
	}
	return name == cloudToken.minter || name == apiserverToken.minter
}

// firstInitReader names the first init container that mounts a volume. Minters do
// not count, or two that mount each other's volume would swap places forever.
func (f *facts) firstInitReader(volume string) string {
	isOfVolume := func(mount *verdictv1.VolumeMount) bool { return mount.GetName() == volume }
	for _, container := range f.GetWorkload().GetInitContainers() {
		if slices.ContainsFunc(container.GetVolumeMounts(), isOfVolume) && !f.isMinter(container.GetName()) {
			return container.GetName()
		}
	}
	return ""
}

// runsToCompletion says whether the pod is meant to end.
func (f *facts) runsToCompletion() bool {
	kind := f.GetWorkload().GetKind()
	restart := f.GetWorkload().GetRestartPolicy()
	return kind == "Job" || kind == "CronJob" || restart == "Never" || restart == "OnFailure"
}

// container finds a container or an init container by its name, or returns nil.
func (f *facts) container(name string) *verdictv1.Container {
	for _, container := range slices.Concat(f.GetWorkload().GetContainers(), f.GetWorkload().GetInitContainers()) {
		if container.GetName() == name {
			return container
		}
	}
	return nil
}
