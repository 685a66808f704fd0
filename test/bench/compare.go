package main

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/operator-verdict/verdict/internal/contract"
	"github.com/operator-verdict/verdict/policy"
	"github.com/operator-verdict/verdict/test/bench/requests"
)

var decisions = []string{"sidecar", "release", "node", "shoot", "secret"}

const (
	distinctRequests = 1000
	// rateWithoutOPA is the fixed rate for a decision that has no Rego to set it.
	rateWithoutOPA = 1000
)

type samples struct {
	cpu, rate, own, pacedCPU []float64       // one for each round
	paced, alone             []time.Duration // one for each call
}

// compare measures one decision on fresh servers, so that peak memory is its own.
func (b *bench) compare(ctx context.Context, decision string) error {
	asked := requests.For(decision, distinctRequests)
	engine := policy.NewEngine(policy.Default())
	answers, err := answer(engine, asked)
	if err != nil {
		return err
	}
	targets, err := b.startAll(ctx, asked, answers)
	taken := map[string]*samples{}
	for _, t := range targets {
		defer t.close()
		taken[t.name] = &samples{}
	}
	if err != nil {
		return err
	}

	saturated := func(t *target) error { return b.saturated(ctx, t, taken[t.name]) }
	if err := alternate(b.rounds, targets, saturated); err != nil {
		return err
	}
	rate := float64(rateWithoutOPA)
	if peer, ok := taken[opa]; ok {
		rate = slices.Max(peer.rate) / 2
	}
	paced := func(t *target) error { return b.paced(ctx, t, rate, taken[t.name]) }
	if err := alternate(b.fewerRounds(), targets, paced); err != nil {
		return err
	}

	local, err := oneByOne(ctx, asking(engine, asked), b.duration)
	if err != nil {
		return err
	}
	c := comparison{inProcess: {AloneMicros: micros(median(local))}}
	for _, t := range targets {
		s := taken[t.name]
		peak, err := t.mib(residentPeak)
		if err := errors.Join(err, t.checkNoDrops()); err != nil {
			return err
		}
		c[t.name] = figures{
			CPUMicros:          trimmedMean(s.cpu),
			CPURounds:          s.cpu,
			CallsPerSecond:     trimmedMean(s.rate),
			PeakMiB:            peak,
			OwnMiB:             slices.Max(s.own),
			FixedRate:          rate,
			FixedRateCPUMicros: trimmedMean(s.pacedCPU),
			P50Micros:          micros(median(s.paced)),
			P99Micros:          micros(percentile(s.paced, 99)),
			AloneMicros:        micros(median(s.alone)),
			RequestBytes:       meanSize(asked),
			ResponseBytes:      meanSize(answers),
		}
	}
	*b.results.of(decision) = c
	return nil
}

func answer(engine *policy.Engine, asked []contract.Request) ([]contract.Response, error) {
	answers := make([]contract.Response, len(asked))
	for i, request := range asked {
		response, err := engine.Decide(request)
		if err != nil {
			return nil, err
		}
		answers[i] = response.(contract.Response)
	}
	return answers, nil
}

// startAll starts and warms up the servers. Those that it returns are running, even with an error.
func (b *bench) startAll(
	ctx context.Context, asked []contract.Request, answers []contract.Response,
) (targets []*target, err error) {
	add := func(t *target, failure error) {
		if failure == nil {
			t.call = continuing(t.call)
			targets = append(targets, t)
			_, failure = saturate(ctx, t.call, callers, b.duration)
		}
		err = errors.Join(err, failure)
	}
	add(startFloor(ctx, asked, answers))
	for _, name := range []string{plainVerdict, withMTLS, withToken} {
		add(b.startVerdict(ctx, name, asked))
	}
	if slices.Contains(inRego, contract.For(asked[0]).Decision) {
		add(startOPA(ctx, asked, answers))
	}
	return targets, err
}

// alternate gives each server one turn a round, and starts each round with the next one.
func alternate(rounds int, targets []*target, turn func(*target) error) error {
	for round := range rounds {
		for i := range targets {
			if err := turn(targets[(round+i)%len(targets)]); err != nil {
				return err
			}
		}
	}
	return nil
}

// fewerRounds is a third of the rounds, which is enough for every figure but the CPU time per call.
func (b *bench) fewerRounds() int { return (b.rounds + 2) / 3 }

func (b *bench) saturated(ctx context.Context, t *target, s *samples) error {
	cpu, err := t.cpuPerCall(func() (int, error) {
		began := time.Now()
		calls, err := saturate(ctx, t.call, callers, b.duration)
		s.rate = append(s.rate, float64(calls)/time.Since(began).Seconds())
		return calls, err
	})
	own, ownErr := t.mib(residentOwn)
	s.cpu = append(s.cpu, cpu)
	s.own = append(s.own, own)
	return errors.Join(err, ownErr)
}

// paced measures at the fixed rate, and then with one call at a time.
func (b *bench) paced(ctx context.Context, t *target, rate float64, s *samples) error {
	var took []time.Duration
	cpu, err := t.cpuPerCall(func() (calls int, err error) {
		took, err = wallClock.pace(ctx, t.call, rate, 1+int(rate*b.duration.Seconds()))
		return len(took), err
	})
	if err != nil {
		return err
	}
	s.pacedCPU = append(s.pacedCPU, cpu)
	s.paced = append(s.paced, took...)
	took, err = oneByOne(ctx, t.call, b.duration/10)
	s.alone = append(s.alone, took...)
	return err
}
