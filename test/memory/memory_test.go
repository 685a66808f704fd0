// Package memory_test loads a server with the costliest legal calls, under the chart's memory limit.
package memory_test

import (
	"context"
	"fmt"
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/emptypb"

	verdictv1 "github.com/operator-verdict/verdict/gen/verdict/v1"
	"github.com/operator-verdict/verdict/internal/contract"
	"github.com/operator-verdict/verdict/internal/transport"
	"github.com/operator-verdict/verdict/test/internal/harness"
)

const (
	chartLimit = 512 << 20
	boundMiB   = 450
)

// load is that many callers, each with a connection and one call.
type load struct {
	request proto.Message
	callers int
}

func nodes(count, labels int, name string, explain bool) proto.Message {
	pool := map[string]string{"pool": "a"}
	set := &verdictv1.MachineSet{Name: "a", Selector: &verdictv1.LabelSelector{MatchLabels: pool}}
	request := &verdictv1.DecideNodeLabelsRequest{MachineSets: []*verdictv1.MachineSet{set}, Explain: explain}
	own := map[string]string{}
	for i := range labels {
		own[fmt.Sprint(i)] = "v"
	}
	for i := range count {
		node := fmt.Sprint(name, i)
		request.Nodes = append(request.Nodes, &verdictv1.Node{Name: node, Labels: own})
		request.Machines = append(request.Machines, &verdictv1.Machine{Name: node, NodeName: node, Labels: pool})
	}
	return request
}

func claims(length int) proto.Message {
	long := strings.Repeat("x", length)
	return &verdictv1.DecideReleaseRequest{
		NodeClass:  &verdictv1.NodeClass{Name: long, Current: &verdictv1.Release{Version: long, Image: long}},
		NodeClaims: slices.Repeat([]string{"a"}, transport.MaxListItems),
	}
}

// selectors has the most items that a request may have, each of a few bytes.
func selectors() proto.Message {
	exists := &verdictv1.LabelRequirement{Key: "k", Operator: "Exists"}
	selector := &verdictv1.LabelSelector{MatchExpressions: slices.Repeat([]*verdictv1.LabelRequirement{exists}, 47)}
	return &verdictv1.DecideNodeLabelsRequest{
		Nodes:       []*verdictv1.Node{{Name: "n"}},
		MachineSets: slices.Repeat([]*verdictv1.MachineSet{{Name: "s", Selector: selector}}, transport.MaxListItems),
	}
}

// unprintable is as long as a request may be, in bytes that JSON writes as six.
func unprintable() proto.Message {
	pools := slices.Repeat([]string{strings.Repeat("\x01", 2000)}, 8000)
	return &verdictv1.DecideShootRequest{Shoot: &verdictv1.Shoot{Name: "fern", PendingAutoPools: pools}}
}

func TestNoMixOfLegalCallsPassesTheBound(t *testing.T) {
	const hostName = "ip-10-0-0.eu-central-1.compute.internal-"
	loads := map[string][]load{
		"20,000 nodes":            {{nodes(20_000, 20, hostName, false), 16}},
		"explained":               {{nodes(20_000, 5, hostName, true), 16}},
		"the largest answers":     {{claims(790), 8}},
		"past the answer's limit": {{claims(2048), 16}},
		"the most labels":         {{nodes(20_000, 46, "n", false), 8}},
		"the most selectors":      {{selectors(), 4}},
		"the most bytes":          {{unprintable(), 16}},
		"many of middle size":     {{nodes(200, 20, hostName, true), 900}},
	}
	loads["all at once"] = slices.Concat(slices.Collect(maps.Values(loads))...)
	for _, name := range slices.Sorted(maps.Keys(loads)) {
		t.Run(name, func(t *testing.T) { run(t, loads[name]) })
		t.Run(name+" with the log", func(t *testing.T) {
			run(t, loads[name], "--decision-log", filepath.Join(t.TempDir(), "log"), "--decision-log-backups", "1")
		})
	}
}

func run(t *testing.T, loads []load, flags ...string) {
	procs := filepath.Join(newCgroup(t, chartLimit), "cgroup.procs")
	args := []string{"-c", `echo $$ > "$0" && exec "$@"`, procs, harness.Verdict(), "serve", "--listen", "127.0.0.1:0"}
	cmd := exec.Command("sh", append(args, flags...)...)
	s := harness.AwaitServing(t, harness.Start(t, cmd))

	var answered, calls atomic.Int64
	var callers sync.WaitGroup
	for _, l := range loads {
		path := contract.For(l.request).Path
		encoded, err := proto.Marshal(l.request)
		require.NoError(t, err)
		for range l.callers {
			callers.Go(func() {
				calls.Add(1)
				err := call(t.Context(), s.Addr, path, encoded)
				if err == nil {
					answered.Add(1)
				}
				// Under this much load a call may be shed, or wait for longer than the server allows.
				assert.Contains(t, []codes.Code{codes.OK, codes.ResourceExhausted, codes.DeadlineExceeded},
					status.Code(err), err)
			})
		}
	}
	callers.Wait()

	peak := peakMiB(t, cmd.Process.Pid)
	t.Logf("%d of %d calls answered, %d MiB at peak", answered.Load(), calls.Load(), peak)
	assert.LessOrEqual(t, peak, boundMiB)
	assert.Contains(t, s.Output(), `"goMiB":358`)
	if !strings.Contains(t.Name(), "past") {
		assert.Positive(t, answered.Load())
	}
}

// call sends bytes as they are, and does not decode the answer.
func call(ctx context.Context, address, path string, encoded []byte) error {
	conn, err := grpc.NewClient(address, grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close() }()
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	request := &emptypb.Empty{}
	request.ProtoReflect().SetUnknown(encoded)
	return conn.Invoke(ctx, path, request, &emptypb.Empty{}, grpc.MaxCallRecvMsgSize(transport.MaxResponseBytes))
}
