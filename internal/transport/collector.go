package transport

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
)

// leastGrowth is how much may be allocated between two collections, however small the heap.
const leastGrowth = 7 << 20

// TuneCollector spaces collections out while the heap is small. A server's is so small
// that the collector would otherwise run every few hundred calls, and a higher GOGC
// would multiply the heap of a busy server too. It also stops the sampling of
// allocations, whose profile nothing serves. A GOGC in the environment turns it off.
var TuneCollector = sync.OnceFunc(func() {
	if os.Getenv("GOGC") == "" {
		runtime.MemProfileRate = 0
		retune(0)
	}
})

// retune runs again after each collection, which finds its marker unreachable.
func retune(current int) {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	percent := gcPercent(live[0].Value.Uint64())
	if percent != current {
		debug.SetGCPercent(percent)
	}
	runtime.AddCleanup(new(*byte), retune, percent)
}

// gcPercent moves in steps, since setting it stops the world.
func gcPercent(liveBytes uint64) int {
	// The runtime lets any heap grow to this much, times the percentage.
	const smallestGoal, step = 4 << 20, 10
	live := float64(liveBytes)
	percent := 100 * min(leastGrowth/live, (live+leastGrowth)/smallestGoal)
	return max(100, int(percent)/step*step)
}
