package transport

import (
	"runtime"
	"runtime/metrics"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestTheCollectorIsSpacedOutOnlyWhileTheHeapIsSmall(t *testing.T) {
	t.Setenv("GOGC", "")
	TuneCollector()
	await := func(want func(percent uint64) bool) {
		require.Eventually(t, func() bool {
			runtime.GC()
			percent := []metrics.Sample{{Name: "/gc/gogc:percent"}}
			metrics.Read(percent)
			return want(percent[0].Value.Uint64())
		}, time.Minute, time.Millisecond)
	}
	spaced := func(percent uint64) bool { return percent >= 170 && percent <= 250 }

	await(spaced)
	busy := make([]byte, 32<<20)
	await(func(percent uint64) bool { return percent == 100 })
	runtime.KeepAlive(busy)
	await(spaced)
}
