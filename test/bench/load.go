package main

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"
)

// callers is how many calls are in flight when a server is saturated.
const callers = 32

// caller makes the nth call of a load. An error ends the load.
type caller func(ctx context.Context, n int) error

// continuing makes each load go on where the last one ended. A short turn would
// otherwise ask only the first few of the requests.
func continuing(call caller) caller {
	var made atomic.Int64
	return func(ctx context.Context, _ int) error { return call(ctx, int(made.Add(1))) }
}

// saturate has each of several callers make one call after another, at least once
// and until the time is up. It returns how many they made.
func saturate(ctx context.Context, call caller, concurrent int, d time.Duration) (int, error) {
	var made atomic.Int64
	group, ctx := errgroup.WithContext(ctx)
	end := time.Now().Add(d)
	for range concurrent {
		group.Go(func() error {
			for {
				if err := call(ctx, int(made.Add(1))); err != nil || time.Now().After(end) {
					return err
				}
			}
		})
	}
	err := group.Wait()
	return int(made.Load()), err
}

// clock is the real one, or a test's.
type clock struct {
	now   func() time.Time
	sleep func(time.Duration)
}

// In an idle process time.Sleep wakes up to a millisecond late, which is more than a call takes.
var wallClock = clock{time.Now, func(d time.Duration) {
	timeout := syscall.NsecToTimeval(d.Nanoseconds())
	syscall.Select(0, nil, nil, nil, &timeout) //nolint:errcheck // Interrupted, it is called again.
}}

// pace starts calls at a fixed rate, whether or not earlier ones have ended, and
// times each from when it was due. That way a stall counts against every call that it delays.
func (c clock) pace(ctx context.Context, call caller, rate float64, calls int) ([]time.Duration, error) {
	const mostInFlight = 512 // Later calls wait here, on the clock, instead of being shed.
	took := make([]time.Duration, calls)
	group, calling := errgroup.WithContext(ctx)
	group.SetLimit(mostInFlight)
	first := c.now()
	for n := 0; n < calls && calling.Err() == nil; n++ {
		due := first.Add(time.Duration(float64(n) * float64(time.Second) / rate))
		for early := due.Sub(c.now()); early > 0; early = due.Sub(c.now()) {
			c.sleep(early)
		}
		group.Go(func() error {
			err := call(calling, n)
			took[n] = c.now().Sub(due)
			return err
		})
	}
	return took, cmp.Or(group.Wait(), ctx.Err())
}

// oneByOne times calls that do not overlap.
func oneByOne(ctx context.Context, call caller, d time.Duration) ([]time.Duration, error) {
	var took []time.Duration
	_, err := saturate(ctx, func(ctx context.Context, n int) error {
		began := time.Now()
		err := call(ctx, n)
		took = append(took, time.Since(began))
		return err
	}, 1, d)
	return took, err
}

// percentile is the smallest value that p percent of the values do not exceed.
func percentile[T cmp.Ordered](values []T, p float64) T {
	rank := int(math.Ceil(p * float64(len(values)) / 100))
	return slices.Sorted(slices.Values(values))[max(rank, 1)-1]
}

func median[T cmp.Ordered](values []T) T { return percentile(values, 50) }

// trimmedMean leaves out the lowest and the highest tenth. On a machine whose speed
// wanders between two levels, a median jumps from one to the other.
func trimmedMean(values []float64) float64 {
	tenth := len(values) / 10
	sum := 0.0
	kept := slices.Sorted(slices.Values(values))[tenth : len(values)-tenth]
	for _, value := range kept {
		sum += value
	}
	return sum / float64(len(kept))
}

func micros(d time.Duration) float64 { return float64(d) / float64(time.Microsecond) }
