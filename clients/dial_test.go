package clients_test

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/operator-verdict/verdict/clients"
	verdictv1 "github.com/operator-verdict/verdict/gen/verdict/v1"
	"github.com/operator-verdict/verdict/internal/testutil/testdns"
	"github.com/operator-verdict/verdict/internal/testutil/testpki"
	"github.com/operator-verdict/verdict/policy"
	"github.com/operator-verdict/verdict/server"
)

const (
	patience = time.Minute
	header   = "apiVersion: verdict/v1\nkind: Policy\n"
)

// serve starts a real server under a policy's settings, and returns its address and a way to stop it.
func serve(t *testing.T, config server.Config, settings string) (address string, stop func()) {
	config.Listen = cmp.Or(config.Listen, "127.0.0.1:0")
	config.PolicyFile = testpki.Write(filepath.Join(t.TempDir(), "policy.yaml"), []byte(header+settings))
	config.Logger = slog.New(slog.DiscardHandler)
	s, err := server.New(config)
	require.NoError(t, err)
	ctx, cancel := context.WithCancel(context.Background())
	var serving sync.WaitGroup
	serving.Go(func() { assert.NoError(t, s.Serve(ctx)) })
	stop = func() {
		cancel()
		serving.Wait()
	}
	t.Cleanup(stop)
	return s.Addr(), stop
}

func dial(t *testing.T, target string, options ...clients.Option) *clients.Conn {
	conn, err := clients.Dial(target, append([]clients.Option{clients.WithTimeout(patience)}, options...)...)
	require.NoError(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	return conn
}

func ask(conn *clients.Conn, labels map[string]string) (*verdictv1.PolicyInfo, error) {
	response, err := verdictv1.NewShootServiceClient(conn).DecideShoot(context.Background(),
		&verdictv1.DecideShootRequest{Labels: labels, Shoot: &verdictv1.Shoot{Name: "fern"}})
	return response.GetPolicy(), err
}

func engine(t *testing.T, settings string) *policy.Engine {
	p, err := policy.Parse("policy.yaml", []byte(header+settings))
	require.NoError(t, err)
	return policy.NewEngine(p)
}

func TestDialRefusesWhatIsUnsafeBeforeItConnects(t *testing.T) {
	t.Parallel()
	token := testpki.Write(filepath.Join(t.TempDir(), "token"), []byte("t"))
	insecure := clients.WithInsecure()
	remote := testdns.Start(t).Target("8980")
	for want, c := range map[string]struct {
		target  string
		options []clients.Option
	}{
		"is not a loopback address": {remote, nil},
		"those need TLS":            {"127.0.0.1:1", []clients.Option{insecure, clients.WithToken(token)}},
		"missing.crt":               {"127.0.0.1:1", []clients.Option{clients.WithCA("missing.crt")}},
		"WithCA needs the name":     {"127.0.0.1:1", []clients.Option{clients.WithCA("")}},
		"WithFallback needs":        {"127.0.0.1:1", []clients.Option{clients.WithFallback(nil)}},
		"is not an address":         {"http://127.0.0.1:1", nil},
	} {
		_, err := clients.Dial(c.target, c.options...)
		assert.ErrorContains(t, err, want)
	}
}

func TestAFailureIsAClassAndASentence(t *testing.T) {
	t.Parallel()
	ca := testpki.NewCA("ca")
	folder := t.TempDir()
	config := server.Config{TLSClientCA: testpki.Write(filepath.Join(folder, "ca.crt"), ca.PEM)}
	config.TLSCert, config.TLSKey = ca.Issue("verdict", "127.0.0.1").Write(folder, "tls")
	secure, _ := serve(t, config, "")
	plain, _ := serve(t, server.Config{}, "")
	gone, stop := serve(t, server.Config{Listen: "127.0.0.9:0"}, "")
	stop()
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer func() { _ = silent.Close() }()
	otherCA := testpki.Write(filepath.Join(folder, "other.crt"), testpki.NewCA("other").PEM)
	token := testpki.Write(filepath.Join(folder, "token"), []byte("t"))
	unknownHost := dial(t, testdns.Start(t).Target("1"), clients.WithInsecure())
	impatient := dial(t, silent.Addr().String(), clients.WithTimeout(time.Millisecond))
	unproven := dial(t, secure, clients.WithCA(config.TLSClientCA))

	for _, c := range []struct {
		conn  *clients.Conn
		class error
		want  string
	}{
		{dial(t, gone), clients.ErrUnavailable, "verdict at " + gone + " is unavailable: the connection was refused"},
		{unknownHost, clients.ErrUnavailable, "looking up verdict.test.: no such host"},
		{impatient, clients.ErrUnavailable, "did not answer in time"},
		{dial(t, secure, clients.WithCA(otherCA)), clients.ErrUnavailable, "certificate signed by unknown authority"},
		{dial(t, plain, clients.WithToken(token)), clients.ErrUnavailable, "it does not speak TLS"},
		{unproven, clients.ErrDenied, "refused the caller: the caller must prove itself"},
	} {
		_, err := ask(c.conn, nil)
		require.ErrorIs(t, err, c.class, c.want)
		require.ErrorContains(t, err, c.want)
		assert.NotRegexp(t, `rpc error|desc =|transport:`, err.Error())
		result, err := clients.Requeue(err)
		require.NoError(t, err, "an outage is no error to the work queue, whose backoff would grow")
		assert.InDelta(t, 2.5, result.RequeueAfter.Seconds(), 0.5)
	}

	_, err = verdictv1.NewShootServiceClient(dial(t, plain)).DecideShoot(t.Context(), &verdictv1.DecideShootRequest{})
	require.ErrorIs(t, err, clients.ErrBadInput)
	assert.Equal(t, codes.InvalidArgument, status.Code(err))
	assert.False(t, clients.IsHold(err))
}

func TestTheCallersLabelsGoOverTheRequests(t *testing.T) {
	t.Parallel()
	address, _ := serve(t, server.Config{},
		"overrides: [{name: canary, selector: {matchLabels: {stage: canary, region: eu}}}]")
	labels := map[string]string{"stage": "live", "region": "eu"}
	info, err := ask(dial(t, address, clients.WithLabels(map[string]string{"stage": "canary"})), labels)
	require.NoError(t, err)
	assert.Equal(t, []string{"canary"}, info.GetOverrides())
	assert.Equal(t, "live", labels["stage"], "the labels may belong to an object in a cache")
}

func TestAReplicaThatIsBehindIsNotBelievedAndAnotherIsAsked(t *testing.T) {
	t.Parallel()
	behind, _ := serve(t, server.Config{Listen: "127.0.0.7:0"}, "serial: 1")
	_, port, _ := net.SplitHostPort(behind)
	conn := dial(t, testdns.Start(t, "127.0.0.7", "127.0.0.8").Target(port), clients.WithInsecure())
	serialIs := func(serial uint64) func() bool {
		return func() bool {
			info, err := ask(conn, nil)
			return err == nil && info.GetSerial() == serial
		}
	}
	require.Eventually(t, serialIs(1), patience, time.Millisecond)
	_, stop := serve(t, server.Config{Listen: "127.0.0.8:" + port}, "serial: 2\nsidecar: {mode: container}")
	require.Eventually(t, serialIs(2), patience, time.Millisecond)

	for range 20 {
		require.True(t, serialIs(2)())
	}
	stop()
	_, err := ask(conn, nil)
	assert.ErrorIs(t, err, clients.ErrStalePolicy)
}

func TestAServerThatSaysItIsUnavailableIsQuoted(t *testing.T) {
	t.Parallel()
	ca := testpki.NewCA("ca")
	folder := t.TempDir()
	gone, stop := serve(t, server.Config{Listen: "127.0.0.9:0"}, "")
	stop()
	config := server.Config{Tokens: server.Tokens{Issuer: "https://" + gone}}
	config.TLSCert, config.TLSKey = ca.Issue("verdict", "127.0.0.1").Write(folder, "tls")
	address, _ := serve(t, config, "")
	const token = "eyJhbGciOiJFUzI1NiJ9.e30.AAAA"

	_, err := ask(dial(t, address, clients.WithCA(testpki.Write(folder+"/ca.crt", ca.PEM)),
		clients.WithToken(testpki.Write(folder+"/token", []byte(token)))), nil)

	require.ErrorIs(t, err, clients.ErrUnavailable)
	assert.EqualError(t, err, "verdict at "+address+" is unavailable: "+
		"the token issuer's keys could not be fetched; the server's log says why")
}

func TestTheFallbackHoldsOnlyWhereItsOwnDecisionCouldDiffer(t *testing.T) {
	t.Parallel()
	address, stop := serve(t, server.Config{Listen: "127.0.0.9:0"},
		"node: {removeStale: true}\n"+
			"overrides: [{name: a, selector: {matchLabels: {a: b}}, sidecar: {mode: container}}]")
	conn := dial(t, address, clients.WithFallback(engine(t, "")))
	askNode := func() error {
		request := &verdictv1.DecideNodeLabelsRequest{Nodes: []*verdictv1.Node{{Name: "alder"}}}
		_, err := verdictv1.NewNodeServiceClient(conn).DecideNodeLabels(t.Context(), request)
		return err
	}
	_, err := ask(conn, nil)
	require.NoError(t, errors.Join(err, askNode()))
	stop()

	_, err = ask(conn, nil)
	require.NoError(t, err)
	assert.ErrorIs(t, askNode(), clients.ErrStalePolicy)
}

func TestTheFallbackAnswersOnlyUnderTheServicesLastRevision(t *testing.T) {
	t.Parallel()
	const fleet = "shoot: {duePhases: []}\n"
	address, stop := serve(t, server.Config{Listen: "127.0.0.9:0"}, fleet+"serial: 9")
	same := dial(t, address, clients.WithFallback(engine(t, fleet)))
	other := dial(t, address, clients.WithFallback(engine(t, "")))
	for _, conn := range []*clients.Conn{same, other} {
		info, err := ask(conn, nil)
		require.NoError(t, err)
		assert.EqualValues(t, 9, info.GetSerial(), "the service answers while it is there")
	}
	stop()

	info, err := ask(same, nil)
	require.NoError(t, err)
	assert.Zero(t, info.GetSerial())
	_, err = ask(other, nil)
	require.ErrorIs(t, err, clients.ErrStalePolicy)
	_, err = ask(dial(t, address, clients.WithFallback(policy.NewEngine(nil))), nil)
	assert.True(t, clients.IsHold(err), "an engine without a policy does not answer from the defaults")
}
