package shoot

import (
	"slices"
	"strings"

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

type reservedView struct {
	CPU              *object.Quantity `json:"cpu"`
	Memory           *object.Quantity `json:"memory"`
	PID              *object.Quantity `json:"pid"`
	EphemeralStorage *object.Quantity `json:"ephemeralStorage"`
}

type evictionView struct {
	ImageFSAvailable  string `json:"imageFSAvailable"`
	ImageFSInodesFree string `json:"imageFSInodesFree"`
	MemoryAvailable   string `json:"memoryAvailable"`
	NodeFSAvailable   string `json:"nodeFSAvailable"`
	NodeFSInodesFree  string `json:"nodeFSInodesFree"`
}

type rotationView struct {
	Phase              string      `json:"phase"`
	LastInitiationTime object.Time `json:"lastInitiationTime"`
	PendingRollouts    []struct {
		Name               string      `json:"name"`
		LastInitiationTime object.Time `json:"lastInitiationTime"`
	} `json:"pendingWorkersRollouts"`
}

type workerView struct {
	Status struct {
		InPlaceUpdates struct {
			Hashes map[string]string `json:"workerPoolToHashMap"`
		} `json:"inPlaceUpdates"`
	} `json:"status"`
}
