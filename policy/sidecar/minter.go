package sidecar

import (
	"cmp"

	verdictv1 "github.com/operator-verdict/verdict/gen/verdict/v1"
)

const (
	tokenDir      = "/var/run/secrets/openshift/serviceaccount" //nolint:gosec // A path, not a credential.
	tokenFile     = tokenDir + "/token"
	cloudAudience = "openshift"
	csiMinterName = "token-minter"
)

// token is what differs between the two minters of the control plane profile.
type token struct{ minter, volume, readAt string }

var (
	cloudToken     = token{"cloud-token-minter", "cloud-token", tokenDir}
	apiserverToken = token{"apiserver-token-minter", "apiserver-token", "/var/run/secrets/kubernetes.io/serviceaccount"}
)

// minter describes one container. Arguments keep the order that the operators
// give them, since another order would roll every pod on adoption.
func (p Policy) minter(f facts, token token, placement verdictv1.Placement) *verdictv1.Minter {
	var m *verdictv1.Minter
	var wanted resources
	if f.csi {
		m = csiMinter(f)
		wanted = p.csiResources
	} else {
		m = controlPlaneMinter(f, token)
		wanted = p.controlPlaneResources
	}
	shared := f.GetWorkload().GetPodResources()
	m.Requests = wanted.requests.list(shared)
	if f.GetAppliesLimits() {
		m.Limits = wanted.limits.list(shared)
	}
	m.Placement = placement
	m.Image = f.GetImage()
	m.Command = []string{"/usr/bin/control-plane-operator", "token-minter"}
	m.ImagePullPolicy = "IfNotPresent"
	if placement != asContainer {
		m.BeforeInitContainer = f.firstInitReader(m.GetVolumeMounts()[0].GetName())
	}
	if placement == asNativeSidecar {
		m.StartupProbe = &verdictv1.StartupProbe{
			Command:          []string{"test", "-f", tokenFile},
			PeriodSeconds:    p.probePeriodSeconds,
			FailureThreshold: p.probeFailureThreshold,
		}
	}
	return m
}

func controlPlaneMinter(f facts, token token) *verdictv1.Minter {
	audience := cloudAudience
	if token == apiserverToken {
		audience = f.GetIssuerUrl()
	}
	args := arguments(f,
		"--token-audience="+audience,
		"--service-account-namespace="+f.GetServiceAccount().GetNamespace(),
		"--service-account-name="+f.GetServiceAccount().GetName())
	mounts := []*verdictv1.VolumeMount{{Name: token.volume, MountPath: tokenDir}}
	if secret := f.GetKubeconfigSecret(); secret != "" {
		args = append(args,
			"--kubeconfig-secret-namespace="+f.GetWorkload().GetNamespace(),
			"--kubeconfig-secret-name="+secret)
	} else {
		args = append(args, "--kubeconfig=/etc/kubernetes/kubeconfig")
		volume := cmp.Or(f.GetKubeconfigVolume(), "kubeconfig")
		mounts = append(mounts, &verdictv1.VolumeMount{Name: volume, MountPath: "/etc/kubernetes"})
	}
	return &verdictv1.Minter{
		Name:         token.minter,
		Args:         args,
		VolumeMounts: mounts,
		TokenVolume: &verdictv1.TokenVolume{
			Name: token.volume, Container: f.reader().GetName(), MountPath: token.readAt,
		},
	}
}

func csiMinter(f facts) *verdictv1.Minter {
	args := arguments(f,
		"--service-account-namespace="+f.GetServiceAccount().GetNamespace(),
		"--service-account-name="+f.GetServiceAccount().GetName(),
		"--token-audience="+cloudAudience)
	return &verdictv1.Minter{
		Name: csiMinterName,
		Args: append(args, "--kubeconfig=/etc/hosted-kubernetes/kubeconfig"),
		VolumeMounts: []*verdictv1.VolumeMount{
			{Name: "bound-sa-token", MountPath: tokenDir},
			{Name: "hosted-kubeconfig", MountPath: "/etc/hosted-kubernetes", ReadOnly: true},
		},
		TerminationMessagePolicy: "FallbackToLogsOnError",
	}
}

// arguments adds what both profiles put after their first three.
func arguments(f facts, args ...string) []string {
	args = append(args, "--token-file="+tokenFile)
	if f.GetOneShot() {
		args = append(args, "--oneshot")
	}
	return args
}
