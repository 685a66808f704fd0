package shoot

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"

	"google.golang.org/protobuf/types/known/timestamppb"

	verdictv1 "github.com/operator-verdict/verdict/gen/verdict/v1"
)

// hash must equal the one that Gardener's Worker computes, to the byte.
func hash(parts []string) string {
	var joined []byte
	for _, part := range parts {
		sum := sha256.Sum256([]byte(part))
		joined = hex.AppendEncode(joined, sum[:])
	}
	sum := sha256.Sum256(joined)
	return hex.EncodeToString(sum[:8])
}

func hashParts(shoot *verdictv1.Shoot, pool *verdictv1.WorkerPool, k kubernetes) []string {
	parts := []string{fmt.Sprintf("%d.%d", k.major, k.minor), pool.GetMachineImageVersion()}
	for _, r := range rotations(shoot) {
		if at := initiationTime(r.Rotation, pool.GetName()); at != nil {
			parts = append(parts, at.AsTime().Format("2006-01-02 15:04:05 +0000 UTC"))
		}
	}
	if k.kubelet.GetKubeReserved() != nil || k.kubelet.GetSystemReserved() != nil {
		parts = append(parts, k.reserved)
	}
	if e := k.kubelet.GetEvictionHard(); e != nil {
		parts = append(parts, strings.Join([]string{
			e.GetImageFsAvailable(), e.GetImageFsInodesFree(), e.GetMemoryAvailable(),
			e.GetNodeFsAvailable(), e.GetNodeFsInodesFree(),
		}, "-"))
	}
	if k.kubelet != nil && k.kubelet.CpuManagerPolicy != nil {
		parts = append(parts, k.kubelet.GetCpuManagerPolicy())
	}
	return parts
}

// initiationTime is the time of the rotation that a pool's nodes are meant to have.
func initiationTime(r *verdictv1.Rotation, pool string) *timestamppb.Timestamp {
	for _, rollout := range r.GetPendingRollouts() {
		if rollout.GetName() == pool {
			return rollout.GetLastInitiationTime()
		}
	}
	return r.GetLastInitiationTime()
}
