package sidecar

import (
	"maps"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	verdictv1 "github.com/operator-verdict/verdict/gen/verdict/v1"
)

// wantedMinter is the minter for one token that the facts ask for.
type wantedMinter struct {
	name  string
	cloud bool
}

// wantedMinters lists them in the order of an answer. A workload may have minters of its
// own besides, which are no business of the decision.
func wantedMinters(facts Facts) []wantedMinter {
	if facts.isCSI() {
		return []wantedMinter{{name: minterSuffix, cloud: true}}
	}
	var wanted []wantedMinter
	if len(facts.Tokens) == 0 || slices.Contains(facts.Tokens, verdictv1.Token_TOKEN_CLOUD) {
		wanted = append(wanted, wantedMinter{name: "cloud-" + minterSuffix, cloud: true})
	}
	if slices.Contains(facts.Tokens, verdictv1.Token_TOKEN_APISERVER) {
		wanted = append(wanted, wantedMinter{name: "apiserver-" + minterSuffix})
	}
	return wanted
}

// storedMinter reads from a stored pod what a decision once added to it, or returns nil if the
// pod has no such minter. What the operator added afterwards is left out: it will add that again.
func storedMinter(stored *corev1.PodSpec, fresh *verdictv1.Workload, name string, facts Facts) *verdictv1.Minter {
	container, placement := findStored(stored, name)
	if container == nil {
		return nil
	}
	minter := &verdictv1.Minter{
		Name:            name,
		Placement:       placement,
		Image:           container.Image,
		Command:         container.Command,
		Args:            container.Args,
		ImagePullPolicy: string(container.ImagePullPolicy),
	}
	minter.Requests = amountsOf(container.Resources.Requests, fresh.GetPodResources())
	minter.Limits = amountsOf(container.Resources.Limits, fresh.GetPodResources())
	if probe := container.StartupProbe; probe != nil && probe.Exec != nil {
		minter.StartupProbe = &verdictv1.StartupProbe{
			Command: probe.Exec.Command, PeriodSeconds: probe.PeriodSeconds, FailureThreshold: probe.FailureThreshold,
		}
	}

	// Its own mounts are those that its arguments point into.
	token := mountFor(container, "--token-file=")
	for _, mount := range []*verdictv1.VolumeMount{token, mountFor(container, "--kubeconfig=")} {
		if mount != nil {
			minter.VolumeMounts = append(minter.VolumeMounts, mount)
		}
	}
	initReader := firstReader(stored.InitContainers, fresh.GetInitContainers(), token.GetName())
	minter.BeforeInitContainer = initReader.GetContainer()
	if facts.isCSI() {
		minter.TerminationMessagePolicy = string(container.TerminationMessagePolicy)
	} else {
		readers := slices.DeleteFunc(slices.Clone(fresh.GetContainers()), func(c *verdictv1.Container) bool {
			return facts.Container != "" && c.GetName() != facts.Container
		})
		minter.TokenVolume = firstReader(stored.Containers, readers, token.GetName())
	}
	return minter
}

// amountsOf lists requests or limits, without those that the fresh pod sets as a whole.
func amountsOf(list corev1.ResourceList, shared []string) []*verdictv1.KeyValue {
	var amounts []*verdictv1.KeyValue
	for _, name := range slices.Sorted(maps.Keys(list)) {
		if quantity := list[name]; !slices.Contains(shared, string(name)) {
			amounts = append(amounts, &verdictv1.KeyValue{Key: string(name), Value: quantity.String()})
		}
	}
	return amounts
}

func findStored(pod *corev1.PodSpec, name string) (*corev1.Container, verdictv1.Placement) {
	isNamed := func(c corev1.Container) bool { return c.Name == name }
	if i := slices.IndexFunc(pod.Containers, isNamed); i >= 0 {
		return &pod.Containers[i], verdictv1.Placement_PLACEMENT_CONTAINER
	}
	i := slices.IndexFunc(pod.InitContainers, isNamed)
	switch {
	case i < 0:
		return nil, verdictv1.Placement_PLACEMENT_UNSPECIFIED
	case pod.InitContainers[i].RestartPolicy != nil:
		return &pod.InitContainers[i], verdictv1.Placement_PLACEMENT_NATIVE_SIDECAR
	default:
		return &pod.InitContainers[i], verdictv1.Placement_PLACEMENT_INIT_CONTAINER
	}
}

// mountFor returns the mount that holds the file which a flag names, or nil.
func mountFor(container *corev1.Container, flag string) *verdictv1.VolumeMount {
	for _, arg := range container.Args {
		file, isFlag := strings.CutPrefix(arg, flag)
		for _, mount := range container.VolumeMounts {
			if isFlag && path.Clean(mount.MountPath) == path.Dir(file) {
				return &verdictv1.VolumeMount{Name: mount.Name, MountPath: mount.MountPath, ReadOnly: mount.ReadOnly}
			}
		}
	}
	return nil
}

// firstReader finds the first stored container that mounts a volume and that the fresh
// pod has in the same list, other than a minter. It returns nil if there is none.
func firstReader(stored []corev1.Container, fresh []*verdictv1.Container, volume string) *verdictv1.TokenVolume {
	for _, container := range stored {
		if strings.HasSuffix(container.Name, minterSuffix) || !hasContainer(fresh, container.Name) {
			continue
		}
		for _, mount := range container.VolumeMounts {
			if mount.Name == volume {
				return &verdictv1.TokenVolume{Name: volume, Container: container.Name, MountPath: mount.MountPath}
			}
		}
	}
	return nil
}

// fits says whether a stored minter still has all that it needs in a pod that was rendered afresh.
func fits(minter *verdictv1.Minter, fresh *verdictv1.Workload) bool {
	return !slices.ContainsFunc(minter.GetVolumeMounts(), func(mount *verdictv1.VolumeMount) bool {
		name := mount.GetName()
		return name != minter.GetTokenVolume().GetName() && !slices.Contains(fresh.GetVolumes(), name)
	})
}
