package shoot

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	verdictv1 "github.com/operator-verdict/verdict/gen/verdict/v1"
	"github.com/operator-verdict/verdict/internal/contract"
	"github.com/operator-verdict/verdict/internal/fault"
	"github.com/operator-verdict/verdict/internal/object"
)

const operationAnnotation = "gardener.cloud/operation"

// Facts is the objects that the decision is made from, typed or unstructured.
type Facts struct {
	Shoot client.Object
	// Worker is the one that WorkerKey names, or nil if there is none.
	Worker client.Object
	// Seed is the caller's seed. If nil, a Shoot of any seed is taken.
	Seed *string
	// GardenerVersion is the calling gardenlet's, which says whether finished pools leave the
	// auto list too. If empty, the Shoot's status.gardener.version is taken.
	GardenerVersion string
	// Hasher, if set, gives the hashes that the pools should reach, in place of the rule's own.
	Hasher Hasher
}

// Hasher computes the hash of an in-place pool. Gardener hashes times in its process's zone
// and the rule in UTC, so a caller outside UTC needs Gardener's own function.
type Hasher interface {
	// Hash returns what the Worker will report for the named pool once that is up to date.
	// An error leaves the Shoot undecided, as bad input.
	Hash(shoot client.Object, pool string) (string, error)
}

// HashFunc is a function that is a Hasher.
type HashFunc func(shoot client.Object, pool string) (string, error)

// Hash implements Hasher.
func (f HashFunc) Hash(shoot client.Object, pool string) (string, error) { return f(shoot, pool) }

// SeedSelector selects a seed's Shoots by the label that Gardener's API server gives them.
// The seed authorizer refuses a gardenlet any list or watch of Shoots without it.
func SeedSelector(seed string) labels.Selector {
	return labels.SelectorFromSet(labels.Set{"name.seed.gardener.cloud/" + seed: "true"})
}

// WorkerKey names a Shoot's Worker in its seed cluster. The namespace is empty for
// a Shoot that has not been reconciled yet, and so has none.
func WorkerKey(shoot client.Object) (client.ObjectKey, error) {
	s, err := object.Read[shootView](shoot)
	key := client.ObjectKey{Namespace: s.Status.TechnicalID, Name: shoot.GetName()}
	if slices.ContainsFunc(s.Spec.Provider.Workers, func(p poolView) bool { return p.ControlPlane != nil }) {
		key.Namespace = "kube-system" // The Shoot hosts its own control plane.
	}
	return key, err
}

// Request turns the facts into a request.
func Request(facts Facts) (*verdictv1.DecideShootRequest, error) {
	if object.Absent(facts.Shoot) {
		return nil, fault.BadInput("the facts have no Shoot")
	}
	s, err := object.Read[shootView](facts.Shoot)
	if err != nil {
		return nil, err
	}
	request := &verdictv1.DecideShootRequest{
		Labels: contract.RequestLabels(facts.Shoot.GetLabels()),
		Shoot:  s.proto(facts.Shoot),
		Seed:   facts.Seed,
	}
	request.Shoot.GardenerVersion = cmp.Or(facts.GardenerVersion, s.Status.Gardener.Version)
	for i, pool := range s.Spec.Provider.Workers {
		if facts.Hasher == nil || !pool.inPlace() {
			continue
		}
		request.Shoot.Pools[i].Hash, err = facts.Hasher.Hash(facts.Shoot, pool.Name)
		if err != nil {
			return nil, object.Blame(facts.Shoot, fault.BadInput("spec.provider.workers[%d]: hashing it: %v", i, err))
		}
	}
	if !object.Absent(facts.Worker) {
		w, err := object.Read[workerView](facts.Worker)
		if err != nil {
			return nil, err
		}
		request.Worker = &verdictv1.Worker{}
		if hashes := w.Status.InPlaceUpdates.Hashes; hashes != nil {
			request.Worker.PoolHashes = &verdictv1.PoolHashes{Hashes: hashes}
		}
	}
	return request, nil
}
