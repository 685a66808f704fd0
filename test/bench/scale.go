package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/operator-verdict/verdict/clients"
	"github.com/operator-verdict/verdict/internal/contract"
	"github.com/operator-verdict/verdict/test/bench/requests"
)

const (
	crowdSize = 2000
	crowdRate = 500 // calls a second, over all the connections
)

// scaling measures one call about 500 nodes and 50 MachineSets, and one about ten times as many.
func (b *bench) scaling(ctx context.Context) error {
	var targets []*target
	for _, nodes := range []int{500, 5000} {
		t, err := b.startVerdict(ctx, plainVerdict, []contract.Request{requests.Guest(nodes, nodes/10)})
		if err != nil {
			return err
		}
		defer t.close()
		targets = append(targets, t)
	}
	taken := map[*target][]cost{}
	err := alternate(b.fewerRounds(), targets, func(t *target) error {
		var took []time.Duration
		cpu, err := t.cpuPerCall(func() (calls int, err error) {
			took, err = oneByOne(ctx, t.call, 3*b.duration)
			return len(took), err
		})
		peak, peakErr := t.mib(residentPeak)
		taken[t] = append(taken[t], cost{median(took).Seconds(), cpu / 1e6, peak})
		return errors.Join(err, peakErr)
	})
	if err == nil {
		b.results.Scaling = &growth{meanCost(taken[targets[0]]), meanCost(taken[targets[1]])}
	}
	return err
}

func meanCost(costs []cost) cost {
	var seconds, cpu, peak []float64
	for _, c := range costs {
		seconds = append(seconds, c.Seconds)
		cpu = append(cpu, c.CPUSeconds)
		peak = append(peak, c.PeakMiB)
	}
	return cost{trimmedMean(seconds), trimmedMean(cpu), trimmedMean(peak)}
}

// connections has many operators, each with a TLS connection and a token of its
// own, call one replica at the low rate of a fleet at rest.
func (b *bench) connections(ctx context.Context) error {
	asked := requests.Mixed(distinctRequests / len(decisions))
	t, err := b.startVerdict(ctx, withToken, asked)
	if err != nil {
		return err
	}
	defer t.close()
	// This fills the heap's headroom, which would otherwise be put down to the connections.
	if _, err := saturate(ctx, t.call, callers, time.Second); err != nil {
		return err
	}
	base, err := t.mib(residentNow)
	if err != nil {
		return err
	}
	conns := make([]*clients.Conn, crowdSize)
	defer closeAll(conns)
	var failed atomic.Int64
	call := func(ctx context.Context, n int) error { //nolint:unparam // Errors are counted, and do not end the load.
		if err := asking(conns[n%crowdSize], asked)(ctx, n); err != nil && failed.Add(1) == 1 {
			fmt.Fprintln(os.Stderr, err)
		}
		return nil
	}
	connecting, err := b.connect(ctx, conns, t.address, call)
	if err != nil {
		return err
	}

	cpu, err := t.cpuPerCall(func() (int, error) {
		_, err := wallClock.pace(ctx, call, crowdRate, crowdSize)
		return crowdSize, err
	})
	// Under load the heap reaches its full size before each collection.
	_, loadErr := saturate(ctx, call, callers, 2*time.Second)
	peak, peakErr := t.mib(residentPeak)
	if err := errors.Join(err, loadErr, peakErr, t.checkNoDrops()); err != nil {
		return err
	}
	b.results.Connections = &crowd{
		Errors:           int(failed.Load()),
		ConnectSeconds:   connecting.Seconds(),
		BaseMiB:          base,
		KiBPerConnection: (peak - base) * 1024 / crowdSize,
		CPUMicros:        cpu,
	}
	return nil
}

// connect dials all the connections at once, as after a replica's restart, and times the first call of each.
func (b *bench) connect(
	ctx context.Context, conns []*clients.Conn, address string, call caller,
) (time.Duration, error) {
	token := func(i int) string { return fmt.Sprint("token-", i) }
	for i := range conns {
		if err := b.issuer.writeToken(token(i), fmt.Sprint("clusters-", i)); err != nil {
			return 0, err
		}
	}
	began := time.Now()
	var group errgroup.Group
	for i := range conns {
		group.Go(func() (err error) {
			conns[i], err = clients.Dial(address,
				clients.WithCA(b.issuer.file("ca.crt")),
				clients.WithToken(b.issuer.file(token(i))),
				clients.WithTimeout(callTimeout))
			if err != nil {
				return err
			}
			return call(ctx, i)
		})
	}
	err := group.Wait()
	return time.Since(began), err
}

func closeAll(conns []*clients.Conn) {
	for _, conn := range conns {
		if conn != nil {
			_ = conn.Close()
		}
	}
}
