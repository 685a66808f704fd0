package upstream_test

import (
	"context"
	"testing"
	"time"

	core "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	extensions "github.com/gardener/gardener/pkg/apis/extensions/v1alpha1"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/operator-verdict/verdict/test/internal/harness"
	"github.com/operator-verdict/verdict/test/upstream/status"
)

const (
	operationKey = "gardener.cloud/operation"
	force        = "force-in-place-update"
)

// project is a namespace that holds Shoots and their Workers. Its name is also that of its seed.
type project string

func newProject(t *testing.T) project {
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "garden-"}}
	require.NoError(t, garden.client.Create(t.Context(), namespace))
	return project(namespace.Name)
}

// newShoot returns a settled Shoot with nothing pending.
func newShoot(name string, pools ...core.Worker) *core.Shoot {
	return &core.Shoot{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec: core.ShootSpec{
			CloudProfile:           &core.CloudProfileReference{Kind: "CloudProfile", Name: "metal"},
			CredentialsBindingName: new("metal"),
			Region:                 "north",
			Kubernetes:             core.Kubernetes{Version: "1.34.2"},
			Networking:             &core.Networking{Type: new("calico")},
			Provider:               core.Provider{Type: "metal", Workers: pools},
		},
		Status: core.ShootStatus{
			ObservedGeneration: 1,
			LastOperation:      lastOperation(core.LastOperationStateSucceeded),
		},
	}
}

// forcedShoot returns a Shoot with a forced update of its pool "metal".
func forcedShoot() *core.Shoot {
	s := newShoot("fern", newPool("metal", core.ManualInPlaceUpdate))
	s.Annotations = map[string]string{operationKey: force}
	s.Status.InPlaceUpdates = pending([]string{"metal"}, nil)
	return s
}

func newPool(name string, strategy core.MachineUpdateStrategy) core.Worker {
	return core.Worker{
		Name:           name,
		Minimum:        1,
		Maximum:        2,
		UpdateStrategy: &strategy,
		Machine: core.Machine{
			Type:  "m1",
			Image: &core.ShootMachineImage{Name: "linux", Version: new("1877.3.0")},
		},
	}
}

func lastOperation(state core.LastOperationState) *core.LastOperation {
	return &core.LastOperation{Type: core.LastOperationTypeReconcile, State: state}
}

func pending(manual, auto []string) *core.InPlaceUpdatesStatus {
	lists := &core.PendingWorkerUpdates{ManualInPlaceUpdate: manual, AutoInPlaceUpdate: auto}
	return &core.InPlaceUpdatesStatus{PendingWorkerUpdates: lists}
}

func listsOf(s *core.Shoot) core.PendingWorkerUpdates {
	if s.Status.InPlaceUpdates == nil || s.Status.InPlaceUpdates.PendingWorkerUpdates == nil {
		return core.PendingWorkerUpdates{}
	}
	return *s.Status.InPlaceUpdates.PendingWorkerUpdates
}

func caRotation(rotation core.CARotation) *core.ShootCredentials {
	return &core.ShootCredentials{Rotation: &core.ShootCredentialsRotation{CertificateAuthorities: &rotation}}
}

// create stores a copy of a Shoot with its status, on the project's seed unless it names one.
func (p project) create(t *testing.T, draft *core.Shoot) *core.Shoot {
	s := draft.DeepCopy()
	s.Namespace = string(p)
	if s.Spec.SeedName == nil {
		s.Spec.SeedName = new(string(p))
	}
	require.NoError(t, garden.client.Create(t.Context(), s))
	s.Status = *draft.Status.DeepCopy()
	s.Status.TechnicalID = string(p)
	require.NoError(t, garden.client.Status().Update(t.Context(), s))
	return s
}

// report stores a Shoot's Worker with the hashes that its pools have reached.
func report(t *testing.T, s *core.Shoot, hashes map[string]string) {
	worker := &extensions.Worker{
		ObjectMeta: metav1.ObjectMeta{Namespace: s.Status.TechnicalID, Name: s.Name},
		Spec:       extensions.WorkerSpec{Pools: []extensions.WorkerPool{}},
	}
	require.NoError(t, garden.client.Create(t.Context(), worker))
	worker.Status.InPlaceUpdates = &extensions.InPlaceUpdatesWorkerStatus{WorkerPoolToHashMap: hashes}
	require.NoError(t, garden.client.Status().Update(t.Context(), worker))
}

// reached returns Gardener's hashes of pools that are up to date.
func reached(t *testing.T, s *core.Shoot, pools ...string) map[string]string {
	hashes := map[string]string{}
	for _, pool := range pools {
		hash, err := status.PoolHash(s, pool)
		require.NoError(t, err)
		hashes[pool] = hash
	}
	return hashes
}

func reread(t *testing.T, s *core.Shoot) *core.Shoot {
	stored := &core.Shoot{}
	require.NoError(t, garden.client.Get(t.Context(), client.ObjectKeyFromObject(s), stored))
	return stored
}

// await returns the stored Shoot once it meets a condition.
func await(t *testing.T, s *core.Shoot, done func(*core.Shoot) bool) *core.Shoot {
	t.Helper()
	check := func(context.Context) (bool, error) {
		s = reread(t, s)
		return done(s), nil
	}
	err := wait.PollUntilContextTimeout(t.Context(), 50*time.Millisecond, harness.Patience, true, check)
	require.NoError(t, err, "%s has the annotations %v and the lists %v", s.Name, s.Annotations, listsOf(s))
	return s
}

func hasNoOperation(s *core.Shoot) bool { return s.Annotations[operationKey] == "" }
