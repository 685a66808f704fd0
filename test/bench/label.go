package main

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/operator-verdict/verdict/test/internal/harness"
)

// label runs the scenario that times a node's label from its Machine's nodeRef, on real API servers.
func (b *bench) label(ctx context.Context) error {
	text, err := output(ctx, "go", "-C", harness.Path("test"), "test", "./scenarios",
		"-run", "^$", "-bench", "NodeRefToLabel", "-benchtime", "1x")
	if err != nil {
		return err
	}
	var d delay
	d.P50Millis, err = benchmarkMetric(text, "p50-ms")
	if err != nil {
		return err
	}
	d.P99Millis, err = benchmarkMetric(text, "p99-ms")
	if err != nil {
		return err
	}
	b.results.Label = &d
	return nil
}

// benchmarkMetric reads the number before a unit in the output of `go test -bench`.
func benchmarkMetric(text, unit string) (float64, error) {
	words := strings.Fields(text)
	at := slices.Index(words, unit)
	if at < 1 {
		return 0, fmt.Errorf("the benchmark reported no %s:\n%s", unit, text)
	}
	return strconv.ParseFloat(words[at-1], 64)
}
