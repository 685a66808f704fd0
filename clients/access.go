package clients

import (
	"cmp"
	"errors"
	"os"
	"path"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
)

const (
	envAddress     = "VERDICT_ADDRESS"
	envCAConfigMap = "VERDICT_CA_CONFIGMAP"
	envCAKey       = "VERDICT_CA_KEY"
	envAudience    = "VERDICT_AUDIENCE"

	accessVolume  = "verdict"
	accessFolder  = "/var/run/secrets/verdict"
	caFileName    = "ca.crt"
	tokenFileName = "token"
)

// Access is how a pod reaches the service: its address, the CA to trust, and a token of the
// pod's service account. An operator that renders other operators passes its own on with
// AccessFromEnvironment().AddTo(pod), and each of those connects with AccessFromEnvironment().Dial().
type Access struct {
	// Address is a target for Dial. It is in the variable VERDICT_ADDRESS.
	Address string
	// CAConfigMap names a ConfigMap in the pod's namespace, "verdict-ca" by default, and CAKey
	// its key, "ca.crt" by default. They are in VERDICT_CA_CONFIGMAP and VERDICT_CA_KEY.
	CAConfigMap, CAKey string
	// Audience is that of the token, "verdict" by default. It is in VERDICT_AUDIENCE.
	Audience string
}

// AccessFromEnvironment returns what AddTo gave this process's pod.
func AccessFromEnvironment() Access {
	return Access{
		Address:     os.Getenv(envAddress),
		CAConfigMap: os.Getenv(envCAConfigMap),
		CAKey:       os.Getenv(envCAKey),
		Audience:    os.Getenv(envAudience),
	}
}

// AddTo gives a pod's first container the variables, and a volume with the CA and the token.
// Without an Address it changes nothing, and doing it twice equals doing it once.
//
// A rotated CA reaches the running pod. So if the operator hashes the contents of a pod's
// ConfigMaps into its template, call AddTo after that, or each rotation would roll the pod.
func (a Access) AddTo(pod *corev1.PodSpec) {
	if a.Address == "" || len(pod.Containers) == 0 {
		return
	}
	container := &pod.Containers[0]
	for _, variable := range []corev1.EnvVar{
		{Name: envAddress, Value: a.Address},
		{Name: envCAConfigMap, Value: a.CAConfigMap},
		{Name: envCAKey, Value: a.CAKey},
		{Name: envAudience, Value: a.Audience},
	} {
		container.Env = slices.DeleteFunc(container.Env, func(v corev1.EnvVar) bool { return v.Name == variable.Name })
		if variable.Value != "" {
			container.Env = append(container.Env, variable)
		}
	}

	isOurMount := func(mount corev1.VolumeMount) bool { return mount.Name == accessVolume }
	mount := corev1.VolumeMount{Name: accessVolume, MountPath: accessFolder, ReadOnly: true}
	container.VolumeMounts = append(slices.DeleteFunc(container.VolumeMounts, isOurMount), mount)

	isOurVolume := func(volume corev1.Volume) bool { return volume.Name == accessVolume }
	pod.Volumes = append(slices.DeleteFunc(pod.Volumes, isOurVolume), a.volume())
}

func (a Access) volume() corev1.Volume {
	ca := &corev1.ConfigMapProjection{
		LocalObjectReference: corev1.LocalObjectReference{Name: cmp.Or(a.CAConfigMap, "verdict-ca")},
		Items:                []corev1.KeyToPath{{Key: cmp.Or(a.CAKey, caFileName), Path: caFileName}},
	}
	token := &corev1.ServiceAccountTokenProjection{
		Audience:          cmp.Or(a.Audience, "verdict"),
		ExpirationSeconds: ptr.To[int64](3600),
		Path:              tokenFileName,
	}
	return corev1.Volume{
		Name: accessVolume,
		VolumeSource: corev1.VolumeSource{Projected: &corev1.ProjectedVolumeSource{
			Sources: []corev1.VolumeProjection{{ConfigMap: ca}, {ServiceAccountToken: token}},
		}},
	}
}

// Dial connects with the files that AddTo mounted. The options come after its own.
func (a Access) Dial(options ...Option) (*Conn, error) {
	if a.Address == "" {
		return nil, errors.New("the address of verdict is not known; set " + envAddress)
	}
	own := []Option{WithCA(path.Join(accessFolder, caFileName)), WithToken(path.Join(accessFolder, tokenFileName))}
	return Dial(a.Address, append(own, options...)...)
}
