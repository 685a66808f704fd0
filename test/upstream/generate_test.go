package upstream_test

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/gardener/gardener/pkg/api/core/v1beta1/helper"
	core "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	otherSeed   = "elsewhere"
	removedPool = "removed"
)

// sample is a generated Shoot and what its Worker reports.
type sample struct {
	shoot *core.Shoot
	// finished are the pools whose hash the Worker has reached, and stale those for which it has another.
	finished []string
	stale    []string
	noWorker bool
	deleting bool
}

// store creates the sample's objects in a project.
func (s sample) store(t *testing.T, p project) *core.Shoot {
	stored := p.create(t, s.shoot)
	if !s.noWorker {
		hashes := reached(t, stored, s.finished...)
		for _, pool := range s.stale {
			hashes[pool] = "0123456789abcdef"
		}
		report(t, stored, hashes)
	}
	if s.deleting {
		require.NoError(t, garden.client.Delete(t.Context(), stored))
	}
	return reread(t, stored)
}

type generator struct{ *rand.Rand }

func (g generator) chance(percent int) bool { return g.IntN(100) < percent }

func oneOf[T any](g generator, values ...T) T { return values[g.IntN(len(values))] }

// maybe returns one of the values half of the time, and else nil.
func maybe[T any](g generator, values ...T) *T {
	if g.chance(50) {
		return nil
	}
	return new(oneOf(g, values...))
}

func (g generator) sample(name string) sample {
	s := sample{shoot: newShoot(name), noWorker: g.chance(2), deleting: g.chance(3)}
	spec := &s.shoot.Spec
	spec.Kubernetes.Kubelet = g.kubelet()
	for i := range 1 + g.IntN(3) {
		spec.Provider.Workers = append(spec.Provider.Workers, g.pool(fmt.Sprint("pool", i)))
	}
	if g.chance(5) {
		// The Worker still has the hash of the last in-place pool, which is gone.
		spec.Provider.Workers = []core.Worker{newPool("pool0", core.AutoRollingUpdate)}
		s.stale = []string{removedPool}
	}
	if g.chance(20) {
		spec.Maintenance = &core.Maintenance{ConfineSpecUpdateRollout: new(true)}
	}
	if g.chance(5) {
		spec.SeedName = new(otherSeed)
	}
	if s.deleting {
		s.shoot.Finalizers = []string{"example.com/hold"}
	}
	g.progress(&s)
	g.operations(s.shoot)
	if g.chance(75) {
		s.shoot.Status.Credentials = g.credentials()
	}
	return s
}

func (g generator) pool(name string) core.Worker {
	pool := newPool(name, oneOf(g,
		core.ManualInPlaceUpdate, core.ManualInPlaceUpdate,
		core.AutoInPlaceUpdate, core.AutoInPlaceUpdate,
		core.AutoRollingUpdate,
	))
	pool.Machine.Image.Version = new(oneOf(g, "1877.3.0", "1592.14", "2.0.1-beta"))
	if g.chance(50) {
		pool.Kubernetes = &core.WorkerKubernetes{Version: maybe(g, "1.34.0", "1.33.5", "1.32.9"), Kubelet: g.kubelet()}
	}
	return pool
}

func (g generator) kubelet() *core.KubeletConfig {
	if g.chance(35) {
		return nil
	}
	kubelet := &core.KubeletConfig{CPUManagerPolicy: maybe(g, "none", "static"), MaxPods: maybe[int32](g, 64, 110)}
	if g.chance(60) {
		kubelet.KubeReserved = &core.KubeletConfigReserved{
			CPU:              g.quantity("80m", "0.5", "1000m"),
			Memory:           g.quantity("1Gi", "1024Mi", "1.5Gi", "500M"),
			PID:              g.quantity("20k", "1000"),
			EphemeralStorage: g.quantity("2Gi", "1e9"),
		}
	}
	if g.chance(60) {
		kubelet.EvictionHard = &core.KubeletConfigEviction{
			MemoryAvailable:   maybe(g, "100Mi", "0.5Gi", "5%"),
			ImageFSAvailable:  maybe(g, "5%", "1Gi"),
			ImageFSInodesFree: maybe(g, "6%", "1000"),
			NodeFSAvailable:   maybe(g, "7%", "2Gi"),
			NodeFSInodesFree:  maybe(g, "8%", "2000"),
		}
	}
	return kubelet
}

func (g generator) quantity(values ...string) *resource.Quantity {
	value := maybe(g, values...)
	if value == nil {
		return nil
	}
	return new(resource.MustParse(*value))
}

// progress chooses which pools are listed as pending, and how far the Worker is with each.
func (g generator) progress(s *sample) {
	var manual, auto []string
	for _, pool := range s.shoot.Spec.Provider.Workers {
		if !helper.IsUpdateStrategyInPlace(pool.UpdateStrategy) {
			continue
		}
		switch {
		case g.chance(70):
			s.finished = append(s.finished, pool.Name)
		case g.chance(70):
			s.stale = append(s.stale, pool.Name)
		}
		switch {
		case g.chance(25):
			// The pool is on no list.
		case helper.IsUpdateStrategyManualInPlace(pool.UpdateStrategy):
			manual = append(manual, pool.Name)
		default:
			auto = append(auto, pool.Name)
		}
	}
	// The user has removed a pool that the Worker still knows, and that a list may still name.
	if g.chance(25) {
		s.stale = append(s.stale, removedPool)
		switch g.IntN(3) {
		case 0:
			manual = append(manual, removedPool)
		case 1:
			auto = append(auto, removedPool)
		}
	}
	if len(manual)+len(auto) > 0 {
		s.shoot.Status.InPlaceUpdates = pending(manual, auto)
	}
}

func (g generator) operations(s *core.Shoot) {
	operations := []string{force, force, force, force, "retry", "maintain", "rotate-ssh-keypair"}
	switch g.IntN(16) {
	case 0:
		s.Status.ObservedGeneration = 0
	case 1:
		state := oneOf(g, core.LastOperationStateProcessing, core.LastOperationStateError)
		s.Status.LastOperation = lastOperation(state)
	case 2:
		// Only on a Shoot that has failed does the API server let the operation reconcile stand.
		s.Status.LastOperation = lastOperation(core.LastOperationStateFailed)
		operations = []string{force, "reconcile"}
	case 3:
		s.Status.LastOperation = nil
	}
	if g.chance(55) {
		s.Annotations = map[string]string{operationKey: oneOf(g, operations...)}
	}
}

func (g generator) credentials() *core.ShootCredentials {
	rotation := &core.ShootCredentialsRotation{}
	if g.chance(75) {
		rotation.CertificateAuthorities = &core.CARotation{
			Phase:                  g.phase(),
			LastInitiationTime:     g.time(),
			PendingWorkersRollouts: g.rollouts(),
		}
	}
	if g.chance(60) {
		rotation.ServiceAccountKey = &core.ServiceAccountKeyRotation{
			Phase:                  g.phase(),
			LastInitiationTime:     g.time(),
			PendingWorkersRollouts: g.rollouts(),
		}
	}
	return &core.ShootCredentials{Rotation: rotation}
}

func (g generator) phase() core.CredentialsRotationPhase {
	return oneOf(g,
		core.RotationPreparing, core.RotationPreparing,
		core.RotationWaitingForWorkersRollout, core.RotationWaitingForWorkersRollout,
		core.RotationPreparingWithoutWorkersRollout, core.RotationPrepared,
		core.RotationCompleting, core.RotationCompleted,
	)
}

func (g generator) rollouts() []core.PendingWorkersRollout {
	if g.chance(60) {
		return nil
	}
	return []core.PendingWorkersRollout{{Name: oneOf(g, "pool0", "pool1"), LastInitiationTime: g.time()}}
}

func (g generator) time() *metav1.Time {
	if g.chance(15) {
		return nil
	}
	const secondsInAYear = 365 * 24 * 60 * 60
	return new(metav1.Date(2025, time.January, 1, 0, 0, g.IntN(secondsInAYear), 0, time.UTC))
}
