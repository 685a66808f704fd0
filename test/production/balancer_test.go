package production_test

import (
	"fmt"
	"io"
	"math"
	"net"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/operator-verdict/verdict/clients"
	verdictv1 "github.com/operator-verdict/verdict/gen/verdict/v1"
	"github.com/operator-verdict/verdict/internal/testutil/testdns"
	"github.com/operator-verdict/verdict/test/internal/harness"
)

// Behind one address, DNS tells a client nothing. Only a new connection finds a new replica.
func TestTheConnectionAgeMovesCallsBehindALoadBalancerWithoutFailingAny(t *testing.T) {
	t.Parallel()
	s, trust := startTLSService(t, 2, "--max-connection-age", "1s")
	var backend atomic.Pointer[harness.Server]
	backend.Store(s.replicas[0])
	address := startBalancer(t, func() (string, int64) { return backend.Load().Addr, math.MaxInt64 })
	l := startLoad(t, dial(t, address, trust, clients.WithServerName(testdns.Host)))
	require.Zero(t, answered(s.replicas[1]))

	for _, next := range []int{1, 0, 1} {
		backend.Store(s.replicas[next])
		awaitTraffic(t, s.replicas[next])
		l.awaitMore(t)
	}
	l.requireNoFailure(t)
}

func TestACallSurvivesAReplicaThatIsLostHalfwayThroughItsAnswer(t *testing.T) {
	t.Parallel()
	server := harness.Serve(t)
	var connections atomic.Int32
	address := startBalancer(t, func() (string, int64) {
		if connections.Add(1) == 1 {
			return server.Addr, 64 << 10
		}
		return server.Addr, math.MaxInt64
	})
	request := &verdictv1.DecideNodeLabelsRequest{ControlPlaneNamespace: "clusters-demo"}
	for i := range 5000 {
		request.Nodes = append(request.Nodes, &verdictv1.Node{Name: fmt.Sprint("node-", i)})
	}

	response, err := verdictv1.NewNodeServiceClient(dial(t, address)).DecideNodeLabels(t.Context(), request)
	require.NoError(t, err)
	assert.Len(t, response.GetNodes(), 5000)
	assert.Equal(t, int32(2), connections.Load())
}

// startBalancer asks route where each new connection goes, and after how many bytes from there it breaks.
func startBalancer(t *testing.T, route func() (backend string, bytes int64)) (address string) {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for {
			from, err := listener.Accept()
			if err != nil {
				return
			}
			backend, bytes := route()
			go forward(from, backend, bytes)
		}
	}()
	return listener.Addr().String()
}

func forward(from net.Conn, backend string, bytes int64) {
	defer func() { _ = from.Close() }()
	to, err := net.Dial("tcp", backend)
	if err != nil {
		return
	}
	go func() {
		_, _ = io.Copy(to, from)
		_ = to.Close()
	}()
	_, _ = io.CopyN(from, to, bytes)
}
