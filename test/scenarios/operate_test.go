package scenarios

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/operator-verdict/verdict/test/internal/harness"
)

func TestOperateWritesTheDecisionsThatApplyNames(t *testing.T) {
	s := newScenario(t)
	all := s.allIncidents()
	secrets := all[0]
	others := all[1:]
	s.expectedRefusals = []string{"list nodeclaims"} // It looks whether it may, and does without.
	flags := s.clusterFlags(
		s.user(s.management, "config-operator-management", "karpenter-operator-management",
			"control-plane-operator", "hypershift-operator", "gardenlet-seed", "operate-lease"),
		s.user(s.guest, "config-operator-guest", "karpenter-operator-guest", "operate-garden"))

	p := s.operate(verdict("operate", flags,
		"--server", s.serve().Addr, "--seed", "eu-1", "--apply=node,release,shoot"))

	var want []string
	for _, i := range others {
		i.awaitFix()
		s.awaitEvent(i.reason)
		want = append(want, i.writes...)
	}
	p.awaitMetric(`verdict_client_differing{decision="secret"}`, 2)
	p.awaitMetric(`verdict_client_writes_total{decision="node"}`, 1)
	_, err := harness.Get(p.addr, "/healthz")
	require.NoError(t, err)
	require.Zero(t, p.Stop(t))
	assert.ElementsMatch(t, want, s.writes(), "secret is only watched")

	s.operate(verdict("operate", flags, "--apply=secret"))
	secrets.awaitFix()
}

func TestOperateWritesOnlyWhileItLeads(t *testing.T) {
	s := newScenario(t)
	i := nodeIncident(s)
	flags := append(s.nodeFlags(), "--only=node", "--apply=node")
	const leading = `leader_election_master_status{name="verdict-operate"}`
	const written = `verdict_client_writes_total{decision="node"}`
	leader := s.operate(verdict("operate", flags))
	leader.awaitMetric(leading, 1)
	standby := s.operate(verdict("operate", flags))

	i.happen()
	leader.awaitMetric(written, 1)
	standby.awaitMetric(leading, 0)
	assert.NotContains(t, standby.Output(), "Starting workers")

	require.Zero(t, leader.Stop(t))
	i.labelled.patch("metadata: {labels: {%s: null}}", syncerKey)
	standby.awaitMetric(written, 1)
	assert.Equal(t, []string{"patch nodes/alder", "patch nodes/alder"}, s.writes())
}

func TestOperateFromTheGuestKeepsItsLeaseInItsOwnNamespace(t *testing.T) {
	s := newScenario(t)
	s.namespace = s.name("elsewhere") // The guest has no such namespace.
	s.addNamespace(s.management, s.namespace)
	s.served = []string{s.namespace}
	management := s.user(s.management, "config-operator-management")
	s.served = []string{"default"}
	guest := s.user(s.guest, "config-operator-guest", "operate-lease")
	i := nodeIncident(s)
	i.happen()

	p := s.operate(verdict("operate", nil,
		"--kubeconfig", guest.kubeconfig, "--management-kubeconfig", management.kubeconfig,
		"--control-plane-namespace", s.namespace, "--only=node", "--apply=node"))

	i.awaitFix()
	assert.Zero(t, p.Stop(t))
}

func TestOperateBacksOffFromAControllerThatRevertsItsWrite(t *testing.T) {
	s := newScenario(t)
	i := nodeIncident(s)
	i.happen()
	p := s.operate(verdict("operate", s.nodeFlags(), "--only=node", "--apply=node", "--resync", "100ms"))

	for range 3 {
		i.awaitFix()
		i.labelled.patch("metadata: {labels: {%s: null}}", syncerKey)
	}

	p.Await(t, "Backing off: another controller keeps undoing this write")
	assert.Equal(t, i.labelled.name(), s.awaitEvent("VerdictBackingOff").Regarding.Name)
	const asked = `verdict_client_decisions_total{action="APPLY",decision="node",reason="ReplacePool"}`
	before := p.metric(asked)
	s.await("more passes", func() bool { return p.metric(asked) >= before+3 })
	assert.Equal(t, slices.Repeat([]string{"patch nodes/alder"}, 3), s.writes())
	assert.InDelta(t, 1, p.metric(`verdict_client_backoffs_total{decision="node"}`), 0)
	assert.Len(t, s.events("VerdictBackingOff"), 1)
}

func TestOperateSaysWhatItWaitsForAndWhatItAssumes(t *testing.T) {
	s := newScenario(t)
	nodeIncident(s)
	p := s.operate(verdict("operate", s.readOnlyFlags(), "--only=node,release"))
	p.Await(t, `"Waiting".*"subject":"Node/`+s.name("alder")+`","reason":"MachineNotLinked"`)
	assert.Contains(t, p.Output(), "There is no --release-graph")
	assert.NotContains(t, p.Output(), "taken for the guest")

	alone := s.operate(verdict("operate", nil, "--kubeconfig", s.user(s.management, "read-only").kubeconfig,
		"--control-plane-namespace", s.namespace, "--only=node"))
	assert.Contains(t, alone.Output(), "The management cluster is taken for the guest too")
}

func TestOperateAnnouncesAnOutageOnceForAllItsNodes(t *testing.T) {
	s := newScenario(t)
	i := nodeIncident(s)
	service := s.serve()
	s.node("birch")
	s.node("cedar")
	i.happen()
	service.Kill()

	p := s.operate(verdict("operate", s.nodeFlags(), "--only=node", "--apply=node",
		"--server", service.Addr, "--timeout", harness.Patience.String()))
	p.awaitMetric(`verdict_client_holding{decision="node"}`, 3)
	assert.GreaterOrEqual(t, p.metric(`verdict_client_holds_total{cause="unavailable",decision="node"}`), 3.0)
	assert.Empty(t, s.writes())

	harness.Serve(t, "--listen", service.Addr)
	p.awaitMetric(`verdict_client_holding{decision="node"}`, 0)
	s.awaitEvent(i.reason)
	assert.Len(t, s.events("VerdictHolding"), 1)
	assert.Equal(t, 1, strings.Count(p.Output(), "Holding: nothing is changed"))
}
