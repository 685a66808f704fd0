package shoot

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"google.golang.org/protobuf/types/known/timestamppb"

	verdictv1 "github.com/operator-verdict/verdict/gen/verdict/v1"
	"github.com/operator-verdict/verdict/internal/contract"
)

// hashPools calls visit with each in-place pool's hash, which must equal the one
// that Gardener's Worker computes, to the byte.
func hashPools(shoot *verdictv1.Shoot, v *contract.Violations, visit func(pool *verdictv1.WorkerPool, hash string, parts []string)) {
	for i, pool := range shoot.GetPools() {
		if strategy := pool.GetUpdateStrategy(); strategy == strategyManual || strategy == strategyAuto {
			parts := hashParts(shoot, i, v)
			visit(pool, hash(parts), parts)
		}
	}
}

func hash(parts []string) string {
	joined := make([]byte, 0, 7*2*sha256.Size)
	for _, part := range parts {
		sum := sha256.Sum256([]byte(part))
		joined = hex.AppendEncode(joined, sum[:])
	}
	sum := sha256.Sum256(joined)
	return hex.EncodeToString(sum[:8])
}

// origin is where a pool's setting came from: the pool at this index, or the Shoot.
type origin int

const fromShoot origin = -1

func (o origin) field(rest string) string {
	if o == fromShoot {
		return "shoot.kubernetes." + rest
	}
	return fmt.Sprintf("shoot.pools[%d].kubernetes.%s", int(o), rest)
}

func hashParts(shoot *verdictv1.Shoot, index int, v *contract.Violations) []string {
	pool := shoot.GetPools()[index]
	own := pool.GetKubernetes()

	version, versionFrom := shoot.GetKubernetes().GetVersion(), fromShoot
	if own != nil && own.Version != nil {
		version, versionFrom = own.GetVersion(), origin(index)
	}
	majorMinor, ok := parseMajorMinor(version)
	if !ok {
		v.Addf(versionFrom.field("version"), "%q is not a version; write it like 1.33.2", version)
	}
	parts := append(make([]string, 0, 7), majorMinor, pool.GetMachineImageVersion())

	for _, r := range rotations(shoot) {
		if at := initiationTime(r.Rotation, pool.GetName()); at != nil {
			parts = append(parts, at.AsTime().Format("2006-01-02 15:04:05 +0000 UTC"))
		}
	}

	kubelet, kubeletFrom := shoot.GetKubernetes().GetKubelet(), fromShoot
	if own.GetKubelet() != nil {
		kubelet, kubeletFrom = own.GetKubelet(), origin(index)
	}
	if kubelet.GetKubeReserved() != nil || kubelet.GetSystemReserved() != nil {
		parts = append(parts, reservedPart(kubelet, kubeletFrom, v))
	}
	if e := kubelet.GetEvictionHard(); e != nil {
		parts = append(parts, strings.Join([]string{
			e.GetImageFsAvailable(), e.GetImageFsInodesFree(), e.GetMemoryAvailable(), e.GetNodeFsAvailable(), e.GetNodeFsInodesFree(),
		}, "-"))
	}
	if kubelet != nil && kubelet.CpuManagerPolicy != nil {
		parts = append(parts, kubelet.GetCpuManagerPolicy())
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

var versionPattern = regexp.MustCompile(`^v?[0-9]+\.[0-9]+(?:\.[0-9]+)?(?:-[0-9A-Za-z-]+(?:\.[0-9A-Za-z-]+)*)?(?:\+[0-9A-Za-z-]+(?:\.[0-9A-Za-z-]+)*)?$`)

func parseMajorMinor(version string) (string, bool) {
	if !versionPattern.MatchString(version) {
		return "", false
	}
	major, rest, _ := strings.Cut(strings.TrimPrefix(version, "v"), ".")
	if end := strings.IndexAny(rest, ".-+"); end >= 0 {
		rest = rest[:end]
	}
	a, majorErr := strconv.ParseUint(major, 10, 64)
	b, minorErr := strconv.ParseUint(rest, 10, 64)
	return strconv.FormatUint(a, 10) + "." + strconv.FormatUint(b, 10), majorErr == nil && minorErr == nil
}
