package requests

import (
	"fmt"

	"google.golang.org/protobuf/types/known/timestamppb"

	verdictv1 "github.com/operator-verdict/verdict/gen/verdict/v1"
	"github.com/operator-verdict/verdict/internal/contract"
)

// shoot has one to three pools, the first of them updated in place, with kubelet
// settings and both rotation times to hash.
func (c cluster) shoot() contract.Request {
	generation := 1 + c.Int64N(400)
	shoot := &verdictv1.Shoot{
		Namespace:          "garden-" + c.pick("dev", "payments", "search"),
		Name:               c.name,
		SeedName:           "aws-eu1",
		Generation:         generation,
		ObservedGeneration: generation,
		LastOperationState: c.pick("Succeeded", "Succeeded", "Succeeded", "Processing"),
		Kubernetes: &verdictv1.KubernetesSettings{
			Version: new(c.pick("1.31.9", "1.32.5", "1.33.2")),
			Kubelet: &verdictv1.Kubelet{
				KubeReserved: &verdictv1.ReservedResources{
					Cpu:    new(c.pick("80m", "0.5")),
					Memory: new("1Gi"),
					Pid:    new("20k"),
				},
				EvictionHard: &verdictv1.EvictionThresholds{
					ImageFsAvailable: "5%",
					MemoryAvailable:  "100Mi",
					NodeFsAvailable:  "5%",
				},
			},
		},
		CaRotation:                c.rotation(),
		ServiceAccountKeyRotation: c.rotation(),
	}
	hashes := map[string]string{}
	for i := range 1 + c.IntN(3) {
		pool := &verdictv1.WorkerPool{
			Name:                fmt.Sprint("worker-", i),
			UpdateStrategy:      "AutoRollingUpdate",
			MachineImageVersion: c.pick("1592.9.0", "1877.3.0"),
		}
		if i == 0 || c.oneIn(2) {
			pool.UpdateStrategy = c.pick("ManualInPlaceUpdate", "AutoInPlaceUpdate")
			hashes[pool.GetName()] = c.hex(16)
			if c.oneIn(3) {
				shoot.PendingManualPools = append(shoot.PendingManualPools, pool.GetName())
			}
		}
		shoot.Pools = append(shoot.Pools, pool)
	}
	return &verdictv1.DecideShootRequest{
		Labels: c.labels(),
		Shoot:  shoot,
		Seed:   new("aws-eu1"),
		Worker: &verdictv1.Worker{PoolHashes: &verdictv1.PoolHashes{Hashes: hashes}},
	}
}

func (c cluster) rotation() *verdictv1.Rotation {
	phase := c.pick("Completed", "Completed", "Completed", "Prepared", "Preparing", "WaitingForWorkersRollout")
	return &verdictv1.Rotation{
		Phase:              phase,
		LastInitiationTime: timestamppb.New(lastChange.AddDate(0, 0, -c.IntN(300))),
	}
}
