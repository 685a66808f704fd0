package scenarios

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/operator-verdict/verdict/test/internal/harness"
)

func TestOperateWithoutApplyOnlyWatches(t *testing.T) {
	s := newScenario(t)
	s.allIncidents()
	s.nodeClass("ahead", "spec: {version: 4.23.0}")
	service := s.serve()
	p := s.operate(verdict("operate", s.readOnlyFlags(), "--server", service.Addr, "--resync", "200ms"))

	for decision, differing := range map[string]float64{"node": 1, "release": 2, "shoot": 1, "secret": 2} {
		p.awaitMetric(`verdict_client_differing{decision="`+decision+`"}`, differing)
		assert.GreaterOrEqual(t, p.metric(`verdict_client_differences_total{decision="`+decision+`"}`), differing)
	}
	p.Await(t, `"The cluster differs from the decision".*"Node/`+s.name("alder")+`".*nodepool-globalps-enabled`)
	p.Await(t, `"The cluster differs from the decision".*"Secret/azure-disk-csi-config".*cloud.conf\]: changed`)
	p.Await(t, `"Rejected".*AboveControlPlane`)

	// Another operator catches up.
	alder := object{s, s.guest, s.load("node", "", s.name("alder"))}
	alder.patch(`metadata: {labels: {%s: "true"}}`, syncerKey)
	p.awaitMetric(`verdict_client_differing{decision="node"}`, 0)
	assert.InDelta(t, 1, p.metric(`verdict_client_differences_total{decision="node"}`), 0,
		"a difference counts once, however often it is seen")

	service.Kill()
	p.awaitMetric(`verdict_client_holding{decision="shoot"}`, 1)
	assert.Zero(t, p.Stop(t))
	assert.Empty(t, s.attempts(), "no change, rejection, outage or election is written down")
	assert.NotContains(t, p.Output(), "never-printed")
}

func TestOperateSaysWhatItLeftOut(t *testing.T) {
	s := newScenario(t)
	nodeIncident(s).happen()
	flags := []string{
		"--kubeconfig", s.user(s.guest, "read-only").kubeconfig,
		"--management-kubeconfig", s.user(s.management, "read-only").kubeconfig,
	}
	s.controlPlane()

	p := s.operate(verdict("operate", flags))
	const noWorkers = `the cluster does not serve Worker.extensions.gardener.cloud at v1alpha1 \(seed\)`
	assert.Regexp(t, `"Left out","decision":"shoot","why":"`+noWorkers+`"`, p.Output())
	assert.Regexp(t, `"Running","decision":"node","writes":false,"namespace":"`+s.namespace+`"`, p.Output(),
		"it finds the only control plane")
	p.awaitMetric(`verdict_client_differing{decision="node"}`, 1)

	insisting := harness.Start(t, verdict("operate", flags, "--apply=shoot"))
	assert.Equal(t, 1, insisting.Wait(t))
	assert.Contains(t, insisting.Output(), "--apply names shoot, which cannot run")

	s.machine(s.id, "workers", "of-another-guest")
	undecided := s.operate(verdict("operate", flags))
	const ambiguous = `2 control plane namespaces; name the guest's with --control-plane-namespace`
	assert.Regexp(t, `"Left out","decision":"node","why":"[^"]*`+ambiguous+`"`, undecided.Output())
}

func TestPlanGivesThePictureOnceAndWritesNothing(t *testing.T) {
	s := newScenario(t)
	s.allIncidents()
	s.create(s.guest, "node-claim", "", s.name("claim"), "spec: {nodeClassRef: {name: "+s.name("following")+"}}")
	var notes strings.Builder
	cmd := verdict("plan", s.readOnlyFlags(), "-o", "json")
	cmd.Stderr = &notes

	output, err := cmd.Output()

	require.NoError(t, err, notes.String())
	var plan struct {
		Decisions []struct {
			Subject        struct{ Kind, Name string }
			Action, Reason string
		}
		Objects []json.RawMessage
	}
	require.NoError(t, json.Unmarshal(output, &plan))
	var decisions []string
	for _, d := range plan.Decisions {
		words := []string{d.Subject.Kind, s.short(d.Subject.Name), d.Action, d.Reason}
		decisions = append(decisions, strings.Join(words, " "))
	}
	assert.ElementsMatch(t, []string{
		"OpenshiftEC2NodeClass following APPLY CompletedRelease",
		"NodeClaim claim APPLY CompletedRelease",
		"Node alder APPLY ReplacePool",
		"Shoot fern APPLY ReconcileDue",
		"Secret azure-disk-csi-config APPLY Owner",
		"Secret azure-file-csi-config APPLY Owner",
	}, decisions)
	assert.Len(t, plan.Objects, 5)
	assert.NotContains(t, string(output), "bmV2ZXItcHJpbnRlZA", "never-printed, in base64")
	assert.Empty(t, notes.String())
	assert.Empty(t, s.attempts())
}

func TestPlanSaysWhatItMayNotRead(t *testing.T) {
	s := newScenario(t)
	s.allIncidents()
	s.expectedRefusals = []string{
		"list openshiftec2nodeclasses", "list shoots", "list hostedclusters", "get secrets/azure-disk-csi-config",
		"get secrets/azure-file-csi-config",
	}

	p := harness.Start(t, verdict("plan", s.nodeFlags()))

	assert.Equal(t, 1, p.Wait(t))
	assert.Contains(t, p.Output(), "ReplacePool")
	assert.Regexp(t, "shoot is left out: .*forbidden", p.Output())
	assert.Contains(t, p.Output(), "azure-disk-csi-config is left undecided, as it could not be read")
	assert.NotContains(t, p.Output(), "Owner", "a Secret that cannot be read is not one that is missing")
}
