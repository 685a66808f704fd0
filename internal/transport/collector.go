package transport

import (
	"os"
	"runtime"
)

// headroom is never read or written. It takes memory only if the runtime has to zero it,
// which depends on the pages that it gets.
var headroom []byte

// TuneCollector lets the heap grow by about 4 MiB more between collections. A
// server's live heap is so small that the collector would otherwise run every few
// hundred calls. Raising GOGC instead would multiply the heap of a busy server too.
// It also stops the sampling of allocations, whose profile nothing serves.
// A GOGC in the environment turns this off.
func TuneCollector() {
	if os.Getenv("GOGC") == "" && headroom == nil {
		headroom = make([]byte, 4<<20)
		runtime.MemProfileRate = 0
	}
}
