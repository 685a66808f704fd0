package scenarios

import (
	"os/exec"
	"regexp"
	"slices"
	"strconv"

	"github.com/stretchr/testify/require"

	"github.com/operator-verdict/verdict/test/internal/harness"
)

// operateProcess is a running `verdict operate`.
type operateProcess struct {
	*harness.Process
	s    *scenario
	addr string
}

// clusterFlags name the two API servers for all four roles.
func (s *scenario) clusterFlags(management, guest user) []string {
	return []string{
		"--kubeconfig", management.kubeconfig,
		"--guest-kubeconfig", guest.kubeconfig,
		"--garden-kubeconfig", guest.kubeconfig,
		"--control-plane-namespace", s.namespace,
	}
}

func (s *scenario) readOnlyFlags() []string {
	return s.clusterFlags(s.user(s.management, "read-only"), s.user(s.guest, "read-only"))
}

// nodeFlags have the rights to apply node, and no other decision.
func (s *scenario) nodeFlags() []string {
	management := s.user(s.management, "config-operator-management", "operate-lease")
	return s.clusterFlags(management, s.user(s.guest, "config-operator-guest"))
}

func verdict(command string, flags []string, more ...string) *exec.Cmd {
	return exec.Command(harness.Verdict(), slices.Concat([]string{command}, flags, more)...)
}

// operate starts a `verdict operate` command, and returns once it is ready.
func (s *scenario) operate(cmd *exec.Cmd) operateProcess {
	cmd.Args = append(cmd.Args, "--metrics-listen", "127.0.0.1:0")
	p := operateProcess{Process: harness.Start(s, cmd), s: s}
	p.addr = p.Await(s, `"metrics":"([^"]+)"`)[1]
	s.await("/readyz", func() bool {
		_, err := harness.Get(p.addr, "/readyz")
		return err == nil
	})
	return p
}

// metric returns a series' value, or -1 if there is no such series.
func (p operateProcess) metric(series string) float64 {
	page, err := harness.Get(p.addr, "/metrics")
	require.NoError(p.s, err)
	match := regexp.MustCompile(`(?m)^` + regexp.QuoteMeta(series) + ` (.+)$`).FindStringSubmatch(page)
	if match == nil {
		return -1
	}
	value, err := strconv.ParseFloat(match[1], 64)
	require.NoError(p.s, err)
	return value
}

func (p operateProcess) awaitMetric(series string, want float64) {
	p.s.Helper()
	p.s.await(series+" to be "+strconv.FormatFloat(want, 'f', -1, 64), func() bool { return p.metric(series) == want })
}
