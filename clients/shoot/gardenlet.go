package shoot

import (
	"google.golang.org/grpc"
	"sigs.k8s.io/controller-runtime/pkg/cluster"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/manager"
)

// Gardenlet replaces a gardenlet's shoot status controller. It is a Reconciler that never takes
// another seed's Shoots, and never lets a tenant's labels choose an override.
type Gardenlet struct {
	Conn grpc.ClientConnInterface
	// SeedName is the gardenlet's. It is empty in that of a self-hosted Shoot, which has no seed.
	SeedName string
	// Version and Hasher are Facts.GardenerVersion and Facts.Hasher.
	Version string
	Hasher  Hasher
	// Options are the controller's, such as its number of workers.
	Options controller.Options
}

// AddToManager adds the controller. It reads Shoots from the garden's cache, which a gardenlet
// has limited to its own, so the seed authorizer allows all that it does.
func (g Gardenlet) AddToManager(mgr manager.Manager, garden, seed cluster.Cluster) error {
	return Reconciler{
		Conn:              g.Conn,
		Garden:            garden,
		Seed:              seed,
		SeedName:          g.SeedName,
		OnlyWithoutSeed:   g.SeedName == "",
		GardenerVersion:   g.Version,
		Hasher:            g.Hasher,
		IgnoreShootLabels: true,
		Options:           &g.Options,
	}.SetupWithManager(mgr)
}
