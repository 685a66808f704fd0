package server

import (
	"context"
	"sync"
	"time"
)

// limit hands out a fixed number of places. A call that reaches a decision's handler
// gives its own back. Any other's is swept up once its context has ended: to be told
// of that, through context.AfterFunc, would cost each call several allocations.
type limit struct {
	most int

	mu     sync.Mutex
	places []*place
	swept  time.Time
}

// A sweep looks at every place, which must not make shedding dear. So a full limit
// waits between two, the longer the more places it has.
const sweepEvery, waitPerPlace = time.Second, time.Microsecond

// place is a call's context, with the place that it holds.
type place struct {
	context.Context //nolint:containedctx // It is one.
	limit           *limit
	index           int // -1 once it is given back
}

type placeKey struct{}

func (p *place) Value(key any) any {
	if key == (placeKey{}) {
		return p
	}
	return p.Context.Value(key)
}

// take returns the call's context from now on, or false if there is no place for it.
func (l *limit) take(ctx context.Context, now time.Time) (context.Context, bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if since := now.Sub(l.swept); since >= sweepEvery || len(l.places) == l.most && since >= time.Duration(l.most)*waitPerPlace {
		l.sweep()
		l.swept = now
	}
	if len(l.places) == l.most {
		return ctx, false
	}
	p := &place{ctx, l, len(l.places)}
	l.places = append(l.places, p)
	return p, true
}

// release gives back the place of a context from take.
func release(ctx context.Context) {
	p, ok := ctx.Value(placeKey{}).(*place)
	if !ok {
		return
	}
	p.limit.mu.Lock()
	defer p.limit.mu.Unlock()
	if p.index >= 0 {
		p.limit.remove(p)
	}
}

func (l *limit) sweep() {
	for i := len(l.places) - 1; i >= 0; i-- {
		if p := l.places[i]; p.Err() != nil {
			l.remove(p)
		}
	}
}

// remove moves the last place into the gap.
func (l *limit) remove(p *place) {
	last := len(l.places) - 1
	l.places[last].index = p.index
	l.places[p.index] = l.places[last]
	l.places[last], l.places, p.index = nil, l.places[:last], -1
}
