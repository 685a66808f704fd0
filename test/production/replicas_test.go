package production_test

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/operator-verdict/verdict/internal/testutil/testdns"
	"github.com/operator-verdict/verdict/test/internal/harness"
)

// hostsTaken gives each replica of each test its own loopback address, as a pod has.
var hostsTaken atomic.Int32

// service is replicas on one port behind a name, as behind a headless Service.
type service struct {
	args     []string
	dns      *testdns.Server
	port     string
	logs     string
	replicas []*harness.Server
}

func startService(t *testing.T, replicas int, args ...string) *service {
	t.Helper()
	s := &service{args: args, dns: testdns.Start(t), port: "0", logs: t.TempDir()}
	for range replicas {
		s.add(t)
	}
	return s
}

func (s *service) target() string { return s.dns.Target(s.port) }

func (s *service) add(t *testing.T) *harness.Server {
	t.Helper()
	host := fmt.Sprintf("127.0.0.%d", 2+hostsTaken.Add(1)%250)
	args := []string{"--listen", net.JoinHostPort(host, s.port), "--decision-log", filepath.Join(s.logs, host)}
	replica := harness.Serve(t, append(args, s.args...)...)
	_, s.port, _ = net.SplitHostPort(replica.Addr)
	s.replicas = append(s.replicas, replica)
	s.publish()
	return replica
}

// withdraw takes a replica out of DNS, and leaves it running.
func (s *service) withdraw(replica *harness.Server) {
	s.replicas = slices.DeleteFunc(s.replicas, func(r *harness.Server) bool { return r == replica })
	s.publish()
}

func (s *service) publish() {
	var hosts []string
	for _, replica := range s.replicas {
		host, _, _ := net.SplitHostPort(replica.Addr)
		hosts = append(hosts, host)
	}
	s.dns.Set(hosts...)
}

// awaitCaller waits until a caller is in every replica's decision log.
func (s *service) awaitCaller(t *testing.T, name string) {
	t.Helper()
	for _, replica := range s.replicas {
		host, _, _ := net.SplitHostPort(replica.Addr)
		require.Eventually(t, func() bool {
			lines, _ := os.ReadFile(filepath.Join(s.logs, host))
			return strings.Contains(string(lines), strconv.Quote(name))
		}, harness.Patience, poll, "waiting for %s to call %s", name, replica.Addr)
	}
}

var decisionsTotal = regexp.MustCompile(`(?m)^verdict_decisions_total\{.*\} (\S+)$`)

// answered is how many decisions a replica has given. It is 0 if the replica does not say.
func answered(replica *harness.Server) (total float64) {
	page, _ := harness.Get(replica.MetricsAddr, "/metrics")
	for _, match := range decisionsTotal.FindAllStringSubmatch(page, -1) {
		count, _ := strconv.ParseFloat(match[1], 64)
		total += count
	}
	return total
}

// awaitTraffic waits until each replica has answered again.
func awaitTraffic(t *testing.T, replicas ...*harness.Server) {
	t.Helper()
	for _, replica := range replicas {
		before := answered(replica)
		reached := func() bool { return answered(replica) > before }
		require.Eventually(t, reached, harness.Patience, poll, "waiting for calls to reach %s", replica.Addr)
	}
}
