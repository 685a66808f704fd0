package clients

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	verdictv1 "github.com/operator-verdict/verdict/gen/verdict/v1"
)

func TestARollbackTakesEffectOnceTheHigherSerialHasNotBeenSeenForAWhile(t *testing.T) {
	var now time.Time
	memory := &policyMemory{span: 5 * time.Minute, now: func() time.Time { return now }}
	for _, step := range []struct {
		minute   time.Duration
		serial   uint64
		accepted bool
	}{
		{0, 7, true}, {0, 8, true}, {1, 7, false}, {1, 0, false},
		{4, 8, true}, {8, 7, false}, // A replica still had 8 at minute 4.
		{9, 7, true}, {9, 8, true}, {9, 7, false},
	} {
		now = time.Time{}.Add(step.minute * time.Minute)
		err := memory.accept("", &verdictv1.PolicyInfo{Serial: step.serial, Revision: fmt.Sprint("r", step.serial)})
		assert.Equal(t, step.accepted, err == nil, step)
	}
}

func TestAnOlderBuildIsNotBelievedWhileANewerOneRollsOut(t *testing.T) {
	memory := &policyMemory{span: time.Hour, now: time.Now}
	require.NoError(t, memory.accept("", &verdictv1.PolicyInfo{Serial: 7, RulesVersion: 2, Revision: "new"}))
	require.ErrorIs(t, memory.accept("", &verdictv1.PolicyInfo{Serial: 7, RulesVersion: 1}), ErrStalePolicy)
	assert.NoError(t, memory.accept("", &verdictv1.PolicyInfo{Serial: 8, RulesVersion: 1}),
		"a higher serial takes a rollback through at once")
}

func TestALowerSerialOfTheSameRevisionIsAsGood(t *testing.T) {
	memory := &policyMemory{span: time.Hour, now: time.Now}
	require.NoError(t, memory.accept("", &verdictv1.PolicyInfo{Serial: 8, Revision: "a"}))
	require.NoError(t, memory.accept("", &verdictv1.PolicyInfo{Serial: 7, Revision: "a"}))
	require.NoError(t, memory.accept("", &verdictv1.PolicyInfo{Serial: 9, Revision: "b"}))
	assert.ErrorIs(t, memory.accept("", &verdictv1.PolicyInfo{Serial: 8, Revision: "a"}), ErrStalePolicy)
}

func TestAFallbackIsNotTrustedOnWhatTheServiceSaidBeforeItsPolicyChanged(t *testing.T) {
	memory := &policyMemory{span: time.Hour, now: time.Now}
	own := &verdictv1.PolicyInfo{Revision: "own", DecisionRevision: "shoot"}
	require.NoError(t, memory.accept("/shoot", &verdictv1.PolicyInfo{Revision: "a", DecisionRevision: "shoot"}))
	require.NoError(t, memory.checkFallback("/shoot", own))
	require.NoError(t, memory.accept("/node", &verdictv1.PolicyInfo{Revision: "b", DecisionRevision: "node"}))
	assert.Error(t, memory.checkFallback("/shoot", own))
}
