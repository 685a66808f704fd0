package decisionlog

import (
	"cmp"
	"maps"
	"slices"
)

// Gap is a run of calls that a server answered and that the lines read do not have.
type Gap struct {
	Writer      string
	First, Last uint64
}

// Gaps finds the calls that are missing between the lines of any number of logs, read in any order.
// What a writer logged before the first of them, as in a backup that is gone, is no gap. Its zero value is ready.
type Gaps struct {
	// seen has, for each writer, the runs of numbers that were read, in order.
	seen map[string][]run
}

type run struct{ first, last uint64 }

// Add notes an entry that was read.
func (g *Gaps) Add(entry *Entry) {
	n := entry.Sequence
	if n == 0 {
		return
	}
	if g.seen == nil {
		g.seen = map[string][]run{}
	}
	runs := g.seen[entry.Writer]
	// The first run that n is in, extends, or comes before.
	i, _ := slices.BinarySearchFunc(runs, n-1, func(r run, before uint64) int { return cmp.Compare(r.last, before) })
	if i == len(runs) || runs[i].first-1 > n {
		g.seen[entry.Writer] = slices.Insert(runs, i, run{first: n, last: n})
		return
	}
	runs[i] = run{first: min(runs[i].first, n), last: max(runs[i].last, n)}
	if i+1 < len(runs) && runs[i+1].first-1 == runs[i].last {
		runs[i].last = runs[i+1].last
		g.seen[entry.Writer] = slices.Delete(runs, i+1, i+2)
	}
}

// All returns the gaps, by writer and in order.
func (g *Gaps) All() []Gap {
	var gaps []Gap
	for _, writer := range slices.Sorted(maps.Keys(g.seen)) {
		runs := g.seen[writer]
		for i := 1; i < len(runs); i++ {
			gaps = append(gaps, Gap{Writer: writer, First: runs[i-1].last + 1, Last: runs[i].first - 1})
		}
	}
	return gaps
}
