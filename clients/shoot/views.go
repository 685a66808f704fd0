package shoot

import (
	"slices"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"

	verdictv1 "github.com/operator-verdict/verdict/gen/verdict/v1"
	"github.com/operator-verdict/verdict/internal/object"
)

// fieldNames turns a request's fields into the Shoot's, for errors.
var fieldNames = strings.NewReplacer(
	"shoot.kubernetes", "spec.kubernetes", "shoot.pools", "spec.provider.workers", "shoot.name", "metadata.name",
	"kube_reserved", "kubeReserved", "system_reserved", "systemReserved", "ephemeral_storage", "ephemeralStorage",
)

type shootView struct {
	Metadata struct {
		Generation        int64       `json:"generation"`
		DeletionTimestamp object.Time `json:"deletionTimestamp"`
		Annotations       struct {
			Operation string `json:"gardener.cloud/operation"`
		} `json:"annotations"`
	} `json:"metadata"`
	Spec struct {
		SeedName    string         `json:"seedName"`
		Kubernetes  kubernetesView `json:"kubernetes"`
		Maintenance struct {
			Confined bool `json:"confineSpecUpdateRollout"`
		} `json:"maintenance"`
		Provider struct {
			Workers []poolView `json:"workers"`
		} `json:"provider"`
	} `json:"spec"`
	Status struct {
		TechnicalID        string `json:"technicalID"`
		ObservedGeneration int64  `json:"observedGeneration"`
		Gardener           struct {
			Version string `json:"version"`
		} `json:"gardener"`
		LastOperation struct {
			State string `json:"state"`
		} `json:"lastOperation"`
		InPlaceUpdates struct {
			Pending struct {
				Manual []string `json:"manualInPlaceUpdate"`
				Auto   []string `json:"autoInPlaceUpdate"`
			} `json:"pendingWorkerUpdates"`
		} `json:"inPlaceUpdates"`
		Credentials struct {
			Rotation struct {
				CA                *rotationView `json:"certificateAuthorities"`
				ServiceAccountKey *rotationView `json:"serviceAccountKey"`
			} `json:"rotation"`
		} `json:"credentials"`
	} `json:"status"`
}

func (s shootView) proto(o client.Object) *verdictv1.Shoot {
	pending := s.Status.InPlaceUpdates.Pending
	rotations := s.Status.Credentials.Rotation
	shoot := &verdictv1.Shoot{
		Namespace:                 o.GetNamespace(),
		Name:                      o.GetName(),
		Deleting:                  !s.Metadata.DeletionTimestamp.IsZero(),
		SeedName:                  s.Spec.SeedName,
		Generation:                s.Metadata.Generation,
		ObservedGeneration:        s.Status.ObservedGeneration,
		LastOperationState:        s.Status.LastOperation.State,
		Operation:                 s.Metadata.Annotations.Operation,
		Kubernetes:                s.Spec.Kubernetes.proto(),
		RolloutConfined:           s.Spec.Maintenance.Confined,
		PendingManualPools:        pending.Manual,
		PendingAutoPools:          pending.Auto,
		CaRotation:                rotations.CA.proto(),
		ServiceAccountKeyRotation: rotations.ServiceAccountKey.proto(),
	}
	for _, pool := range s.Spec.Provider.Workers {
		shoot.Pools = append(shoot.Pools, &verdictv1.WorkerPool{
			Name: pool.Name, UpdateStrategy: pool.UpdateStrategy,
			MachineImageVersion: pool.Machine.Image.Version, Kubernetes: pool.Kubernetes.proto(),
		})
	}
	return shoot
}

type poolView struct {
	Name           string         `json:"name"`
	UpdateStrategy string         `json:"updateStrategy"`
	ControlPlane   *struct{}      `json:"controlPlane"`
	Kubernetes     kubernetesView `json:"kubernetes"`
	Machine        struct {
		Image struct {
			Version string `json:"version"`
		} `json:"image"`
	} `json:"machine"`
}

func (p poolView) inPlace() bool { return strings.HasSuffix(p.UpdateStrategy, "InPlaceUpdate") }

// hasInPlaceUpdates is false for most Shoots, since such updates are off by default.
func (s shootView) hasInPlaceUpdates() bool {
	pending := s.Status.InPlaceUpdates.Pending
	return len(pending.Manual)+len(pending.Auto) > 0 || slices.ContainsFunc(s.Spec.Provider.Workers, poolView.inPlace)
}

type kubernetesView struct {
	Version *string `json:"version"`
	Kubelet *struct {
		KubeReserved     *reservedView `json:"kubeReserved"`
		SystemReserved   *reservedView `json:"systemReserved"`
		EvictionHard     *evictionView `json:"evictionHard"`
		CPUManagerPolicy *string       `json:"cpuManagerPolicy"`
	} `json:"kubelet"`
}

func (k kubernetesView) proto() *verdictv1.KubernetesSettings {
	if k.Version == nil && k.Kubelet == nil {
		return nil
	}
	settings := &verdictv1.KubernetesSettings{Version: k.Version}
	if kubelet := k.Kubelet; kubelet != nil {
		settings.Kubelet = &verdictv1.Kubelet{
			KubeReserved: kubelet.KubeReserved.proto(), SystemReserved: kubelet.SystemReserved.proto(),
			EvictionHard: kubelet.EvictionHard.proto(), CpuManagerPolicy: kubelet.CPUManagerPolicy,
		}
	}
	return settings
}

type reservedView struct {
	CPU              *object.Quantity `json:"cpu"`
	Memory           *object.Quantity `json:"memory"`
	PID              *object.Quantity `json:"pid"`
	EphemeralStorage *object.Quantity `json:"ephemeralStorage"`
}

func (r *reservedView) proto() *verdictv1.ReservedResources {
	if r == nil {
		return nil
	}
	return &verdictv1.ReservedResources{
		Cpu:              (*string)(r.CPU),
		Memory:           (*string)(r.Memory),
		Pid:              (*string)(r.PID),
		EphemeralStorage: (*string)(r.EphemeralStorage),
	}
}

type evictionView struct {
	ImageFSAvailable  string `json:"imageFSAvailable"`
	ImageFSInodesFree string `json:"imageFSInodesFree"`
	MemoryAvailable   string `json:"memoryAvailable"`
	NodeFSAvailable   string `json:"nodeFSAvailable"`
	NodeFSInodesFree  string `json:"nodeFSInodesFree"`
}

func (e *evictionView) proto() *verdictv1.EvictionThresholds {
	if e == nil {
		return nil
	}
	return &verdictv1.EvictionThresholds{
		ImageFsAvailable:  e.ImageFSAvailable,
		ImageFsInodesFree: e.ImageFSInodesFree,
		MemoryAvailable:   e.MemoryAvailable,
		NodeFsAvailable:   e.NodeFSAvailable,
		NodeFsInodesFree:  e.NodeFSInodesFree,
	}
}

type rotationView struct {
	Phase              string      `json:"phase"`
	LastInitiationTime object.Time `json:"lastInitiationTime"`
	PendingRollouts    []struct {
		Name               string      `json:"name"`
		LastInitiationTime object.Time `json:"lastInitiationTime"`
	} `json:"pendingWorkersRollouts"`
}

func (r *rotationView) proto() *verdictv1.Rotation {
	if r == nil {
		return nil
	}
	rotation := &verdictv1.Rotation{Phase: r.Phase, LastInitiationTime: r.LastInitiationTime.Proto()}
	for _, rollout := range r.PendingRollouts {
		rotation.PendingRollouts = append(rotation.PendingRollouts,
			&verdictv1.PendingRollout{Name: rollout.Name, LastInitiationTime: rollout.LastInitiationTime.Proto()})
	}
	return rotation
}

type workerView struct {
	Status struct {
		InPlaceUpdates struct {
			Hashes map[string]string `json:"workerPoolToHashMap"`
		} `json:"inPlaceUpdates"`
	} `json:"status"`
}
