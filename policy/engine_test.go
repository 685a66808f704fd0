package policy_test

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	verdictv1 "github.com/operator-verdict/verdict/gen/verdict/v1"
	"github.com/operator-verdict/verdict/internal/testutil/testcases"
	"github.com/operator-verdict/verdict/policy"
)

const header = "apiVersion: verdict/v1\nkind: Policy\n"

func parse(t require.TestingT, settings string) *policy.Policy {
	p, err := policy.Parse("policy.yaml", []byte(header+settings))
	require.NoError(t, err)
	return p
}

func askSidecar(engine *policy.Engine, labels map[string]string) (*verdictv1.DecideSidecarResponse, error) {
	sidecars := verdictv1.NewSidecarServiceClient(engine)
	return sidecars.DecideSidecar(context.Background(), &verdictv1.DecideSidecarRequest{
		Labels:         labels,
		KubeVersion:    "1.33",
		Platform:       "AWS",
		Image:          "cpo",
		ServiceAccount: &verdictv1.ServiceAccount{Namespace: "n", Name: "n"},
	})
}

func TestCasesInProcess(t *testing.T) {
	for _, c := range testcases.All(t) {
		t.Run(c.Method.Decision+"/"+c.Name, func(t *testing.T) {
			p, err := policy.Parse("policy.yaml", c.Policy())
			require.NoError(t, err)
			c.Check(t, policy.NewEngine(p))
		})
	}
}

func TestOverridesApplyInOrderEachOverWhatCameBefore(t *testing.T) {
	engine := policy.NewEngine(parse(t, `
serial: 7
sidecar: {probe: {periodSeconds: 2, failureThreshold: 20}}
overrides:
  - name: canary
    selector: {matchLabels: {stage: canary}}
    sidecar: {probe: {periodSeconds: 3, failureThreshold: 40}}
  - name: europe
    selector: {matchExpressions: [{key: region, operator: In, values: [eu]}]}
    sidecar: {probe: {periodSeconds: 4}}
`))
	for _, c := range []struct {
		labels            map[string]string
		overrides         []string
		period, threshold int32
	}{
		{map[string]string{"stage": "canary", "region": "eu"}, []string{"canary", "europe"}, 4, 40},
		{map[string]string{"region": "eu"}, []string{"europe"}, 4, 20},
		{nil, nil, 2, 20},
	} {
		response, err := askSidecar(engine, c.labels)
		require.NoError(t, err)
		probe := response.GetMinters()[0].GetStartupProbe()
		assert.Equal(t, c.overrides, response.GetPolicy().GetOverrides())
		assert.Equal(t, []int32{c.period, c.threshold}, []int32{probe.GetPeriodSeconds(), probe.GetFailureThreshold()})
		assert.EqualValues(t, 7, response.GetPolicy().GetSerial())
	}
}

func TestNoCallSeesHalfOfAPolicy(t *testing.T) {
	policies := []*policy.Policy{
		parse(t, "serial: 1\nsidecar: {probe: {periodSeconds: 1, failureThreshold: 1}}"),
		parse(t, "serial: 2\nsidecar: {probe: {periodSeconds: 2, failureThreshold: 2}}"),
	}
	engine := policy.NewEngine(policies[0])
	var callers sync.WaitGroup
	for i := range 4 {
		callers.Go(func() {
			for j := range 300 {
				engine.SetPolicy(policies[(i+j)%2])
				response, _ := askSidecar(engine, nil)
				probe := response.GetMinters()[0].GetStartupProbe()
				serial := response.GetPolicy().GetSerial()
				assert.EqualValues(t, serial, probe.GetPeriodSeconds())
				assert.EqualValues(t, serial, probe.GetFailureThreshold())
				assert.Equal(t, policies[serial-1].Revision(), response.GetPolicy().GetRevision())
			}
		})
	}
	callers.Wait()
}

func TestAnEngineWithoutAPolicyDoesNotFallBackOnTheDefaults(t *testing.T) {
	for _, engine := range []*policy.Engine{policy.NewEngine(nil), policy.NewEngine(&policy.Policy{}), {}} {
		_, err := askSidecar(engine, nil)
		assert.Equal(t, codes.FailedPrecondition, status.Code(err))
	}
}

func TestAnAnswerHasNoTraceUnlessAsked(t *testing.T) {
	response, err := askSidecar(policy.NewEngine(policy.Default()), nil)
	require.NoError(t, err)
	assert.Empty(t, response.GetDecision().GetTrace())
}

func TestSelectorsThatDefeatTheIndexAreRefusedAtALimit(t *testing.T) {
	request := &verdictv1.DecideNodeLabelsRequest{}
	values := strings.Split(strings.Repeat("v,", 999)+"v", ",")
	for i := range 201 {
		request.Machines = append(request.Machines, &verdictv1.Machine{Name: fmt.Sprint("m", i)})
	}
	for i := range 100 {
		selector := &verdictv1.LabelSelector{
			MatchExpressions: []*verdictv1.LabelRequirement{{Key: "k", Operator: "In", Values: values}},
		}
		set := &verdictv1.MachineSet{Name: fmt.Sprint("s", i), Selector: selector}
		request.MachineSets = append(request.MachineSets, set)
	}
	_, err := policy.NewEngine(policy.Default()).Decide(request)
	assert.ErrorContains(t, err, "machine_sets: matching them takes more than the limit of 20000000 comparisons")
}
