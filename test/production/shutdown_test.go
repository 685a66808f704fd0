package production_test

import (
	"net"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"

	verdictv1 "github.com/operator-verdict/verdict/gen/verdict/v1"
	"github.com/operator-verdict/verdict/test/internal/harness"
)

const cuttingOff = "cutting off the calls"

// watchHealth opens a Watch, and returns a function that waits for its next status.
func watchHealth(t *testing.T, conn grpc.ClientConnInterface) func() healthpb.HealthCheckResponse_ServingStatus {
	t.Helper()
	watch, err := healthpb.NewHealthClient(conn).Watch(t.Context(), &healthpb.HealthCheckRequest{})
	require.NoError(t, err)
	next := func() healthpb.HealthCheckResponse_ServingStatus {
		answer, err := watch.Recv()
		require.NoError(t, err)
		return answer.GetStatus()
	}
	require.Equal(t, healthpb.HealthCheckResponse_SERVING, next())
	return next
}

// startCall sends a decision's headers and no request, and returns once the server has them.
func startCall(t *testing.T, conn grpc.ClientConnInterface) grpc.ClientStream {
	t.Helper()
	call, err := conn.NewStream(t.Context(), &grpc.StreamDesc{}, verdictv1.NodeService_DecideNodeLabels_FullMethodName)
	require.NoError(t, err)
	require.NoError(t, reconcile(t.Context(), conn, "behind-it-on-the-connection"))
	return call
}

func TestAnOpenHealthWatchHearsOfSIGTERMAndDoesNotDelayTheExit(t *testing.T) {
	t.Parallel()
	server := harness.Serve(t, "--shutdown-timeout", "1h")
	next := watchHealth(t, dial(t, server.Addr))

	since := time.Now()
	server.Signal(syscall.SIGTERM)
	assert.Equal(t, healthpb.HealthCheckResponse_NOT_SERVING, next())
	assert.Zero(t, server.Wait(t))
	t.Logf("it exited after %s", time.Since(since).Round(10*time.Millisecond))
}

func TestDuringTheShutdownDelayItIsNotReadyAndStillAnswers(t *testing.T) {
	t.Parallel()
	server := harness.Serve(t, "--shutdown-delay", "1h")
	next := watchHealth(t, dial(t, server.Addr))

	server.Signal(syscall.SIGTERM)
	require.Equal(t, healthpb.HealthCheckResponse_NOT_SERVING, next())
	_, err := harness.Get(server.MetricsAddr, "/readyz")
	require.ErrorContains(t, err, "503")
	_, err = harness.Get(server.MetricsAddr, "/healthz")
	require.NoError(t, err)
	require.NoError(t, reconcile(t.Context(), dial(t, server.Addr), "on-a-new-connection"))

	assert.Eventually(t, func() bool {
		server.Signal(syscall.SIGTERM)
		return server.Exited()
	}, harness.Patience, poll, "a second signal ends it")
}

func TestACallThatBeganBeforeSIGTERMIsAnswered(t *testing.T) {
	t.Parallel()
	server := harness.Serve(t, "--shutdown-timeout", "1h")
	call := startCall(t, dial(t, server.Addr))

	server.Signal(syscall.SIGTERM)
	require.Eventually(t, func() bool {
		conn, err := net.Dial("tcp", server.Addr)
		if err == nil {
			_ = conn.Close()
		}
		return err != nil
	}, harness.Patience, poll, "waiting for it to stop listening")

	request := &verdictv1.DecideNodeLabelsRequest{
		ControlPlaneNamespace: "clusters-demo",
		Nodes:                 []*verdictv1.Node{{Name: "alder"}},
	}
	response := &verdictv1.DecideNodeLabelsResponse{}
	require.NoError(t, call.SendMsg(request))
	require.NoError(t, call.RecvMsg(response))
	assert.Equal(t, "MachineNotLinked", response.GetNodes()[0].GetDecision().GetReason())
	assert.Zero(t, server.Wait(t))
	assert.NotContains(t, server.Output(), cuttingOff)
}

func TestCallersThatNeverFinishAreCutOffAtTheShutdownTimeout(t *testing.T) {
	t.Parallel()
	server := harness.Serve(t, "--shutdown-timeout", "1s")
	silent, err := net.Dial("tcp", server.Addr)
	require.NoError(t, err)
	defer func() { _ = silent.Close() }()
	startCall(t, dial(t, server.Addr))

	since := time.Now()
	assert.Zero(t, server.Stop(t))
	assert.Contains(t, server.Output(), cuttingOff)
	t.Logf("it exited after %s", time.Since(since).Round(10*time.Millisecond))
}
