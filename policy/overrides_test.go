package policy_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	verdictv1 "github.com/operator-verdict/verdict/gen/verdict/v1"
	"github.com/operator-verdict/verdict/policy"
)

func clashing(t *testing.T, firstSelector, secondSelector string) *policy.Policy {
	return parse(t, fmt.Sprintf(`overrides:
  - {name: europe, selector: %s, release: {oldestVersion: "4.20"}}
  - {name: cautious, selector: %s, release: {newestVersion: "4.18"}}`, firstSelector, secondSelector))
}

func TestOverridesThatClashAreWarnedOfIfOneRequestCanMatchBoth(t *testing.T) {
	const europe = "{matchLabels: {region: eu}}"
	for other, warned := range map[string]bool{
		"{matchLabels: {stage: live}}":                                        true,
		"{matchExpressions: [{key: region, operator: Exists}]}":               true,
		"{matchExpressions: [{key: region, operator: In, values: [us, eu]}]}": true,
		"{matchLabels: {region: us}}":                                         false,
		"{matchExpressions: [{key: region, operator: NotIn, values: [eu]}]}":  false,
		"{matchExpressions: [{key: region, operator: DoesNotExist}]}":         false,
	} {
		warnings := clashing(t, europe, other).Warnings()
		if !warned {
			assert.Empty(t, warnings, other)
		} else if assert.Len(t, warnings, 1, other) {
			assert.Contains(t, warnings[0], `"europe" and "cautious" together, release: oldestVersion 4.20 is above`)
		}
	}
}

func TestARequestThatGetsContradictorySettingsFails(t *testing.T) {
	engine := policy.NewEngine(clashing(t, "{matchLabels: {region: eu}}", "{matchLabels: {stage: live}}"))
	class := &verdictv1.NodeClass{Name: "default"}
	both := map[string]string{"region": "eu", "stage": "live"}

	_, err := engine.Decide(&verdictv1.DecideReleaseRequest{NodeClass: class, Labels: both})
	assert.Equal(t, codes.FailedPrecondition, status.Code(err))
	require.ErrorContains(t, err, `"europe" and "cautious"`)

	_, err = engine.Decide(&verdictv1.DecideReleaseRequest{NodeClass: class, Labels: map[string]string{"region": "eu"}})
	require.NoError(t, err)
	_, err = engine.Decide(&verdictv1.DecideShootRequest{Shoot: &verdictv1.Shoot{Name: "fern"}, Labels: both})
	assert.NoError(t, err, "other decisions are not affected")
}

// A deployed fallback compares these with the service's. They may change only with the version of the rules.
func TestANewSettingOrDecisionChangesNoRevision(t *testing.T) {
	p := parse(t, "node: {removeStale: true}\n"+
		"overrides: [{name: a, selector: {matchLabels: {a: b}}, sidecar: {mode: container}}]")
	assert.Equal(t, []string{"8eb765527ee6", "81348c10d705"}, []string{policy.Default().Revision(), p.Revision()})
}
