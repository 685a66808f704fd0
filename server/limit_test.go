package server

import (
	"context"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/operator-verdict/verdict/internal/testcases"
)

func TestALimitRefusesExactlyWhileItsPlacesAreInUse(t *testing.T) {
	type call struct {
		end, release func()
		inUse        bool
	}
	testcases.Property(t, func(t *rapid.T) {
		l, now := &limit{most: rapid.IntRange(1, 4).Draw(t, "most")}, time.Now()
		var calls []*call
		some := func(t *rapid.T) *call {
			if len(calls) == 0 {
				return &call{end: func() {}, release: func() {}}
			}
			c := calls[rapid.IntRange(0, len(calls)-1).Draw(t, "call")]
			c.inUse = false
			return c
		}
		t.Repeat(map[string]func(*rapid.T){
			"a call arrives": func(t *rapid.T) {
				now = now.Add(time.Duration(l.most) * time.Microsecond)
				ctx, cancel := context.WithCancel(context.Background())
				ctx, taken := l.take(ctx, now)
				inUse := len(slices.DeleteFunc(slices.Clone(calls), func(c *call) bool { return !c.inUse }))
				require.Equal(t, inUse < l.most, taken)
				calls = append(calls, &call{cancel, func() { release(ctx) }, taken})
			},
			"a context ends":    func(t *rapid.T) { some(t).end() },
			"a handler returns": func(t *rapid.T) { some(t).release() },
		})
	})
}

func TestALimitThatIsNotFullLetsGoOfEndedCallsToo(t *testing.T) {
	l, now := &limit{most: 10}, time.Now()
	ctx, cancel := context.WithCancel(t.Context())
	l.take(ctx, now)
	cancel()
	l.take(t.Context(), now.Add(sweepEvery))
	require.Len(t, l.places, 1)
}
