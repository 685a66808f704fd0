package shoot

import (
	"slices"

	"google.golang.org/protobuf/proto"

	verdictv1 "github.com/operator-verdict/verdict/gen/verdict/v1"
)

const (
	// poolTraceBytes is the most that the fixed words, the times and the framing of a pool's check take.
	poolTraceBytes = 400
	// quotedBytes is the most that a byte takes once it is quoted.
	quotedBytes  = 4
	framingBytes = 3
)

// listBytes is the most that the answer's lists of pools can take, and its check of each pool.
func (Policy) listBytes(request *verdictv1.DecideShootRequest) int {
	shoot := request.GetShoot()
	total := 0
	for _, name := range slices.Concat(shoot.GetPendingManualPools(), shoot.GetPendingAutoPools()) {
		total += framingBytes + len(name)
	}
	if !request.GetExplain() {
		return total
	}
	shared := proto.Size(shoot.GetKubernetes())
	reached := request.GetWorker().GetPoolHashes().GetHashes()
	for _, pool := range shoot.GetPools() {
		total += poolTraceBytes + quotedBytes*(shared+proto.Size(pool)) + len(reached[pool.GetName()])
	}
	return total
}
