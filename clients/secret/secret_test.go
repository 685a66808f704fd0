package secret_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/operator-verdict/verdict/clients"
	"github.com/operator-verdict/verdict/clients/secret"
	verdictv1 "github.com/operator-verdict/verdict/gen/verdict/v1"
	"github.com/operator-verdict/verdict/internal/testutil/testcases"
	"github.com/operator-verdict/verdict/policy"
)

var engine = policy.NewEngine(policy.Default())

// example asks about the ingress Secret of examples/secret.yaml, with pairs of old and new text replaced.
func example(t *testing.T, edits ...string) secret.Facts {
	text := strings.NewReplacer(edits...).Replace(testcases.Read(t, "examples/secret.yaml"))
	hosted, _, _ := strings.Cut(text, "\n---\n")
	return secret.Facts{
		Component: secret.HyperShiftOperator,
		Hosted:    testcases.Object(t, hosted),
		Name:      "azure-ingress-credentials",
	}
}

func TestTheOwnerTouchesItsOwnKeysOnlyAndSendsNoValue(t *testing.T) {
	facts := example(t, "ingress: {clientID", "other: {clientID")
	private := []byte("private")
	facts.Secret = &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: "clusters-juniper", Name: facts.Name, Labels: map[string]string{"team": "edge"},
		},
		Data: map[string][]byte{"theirs": private, "azure_client_id": private, "azure_region": private},
	}
	request, err := secret.Request(facts)
	require.NoError(t, err)
	assert.Equal(t, []string{"azure_client_id", "azure_region", "theirs"}, request.GetSecret().GetKeys())
	assert.NotRegexp(t, "private|cHJpdmF0", request.String())

	change, err := secret.Decide(t.Context(), engine, facts)
	require.NoError(t, err)
	after := change.After.(*corev1.Secret)
	assert.Equal(t, "private", string(after.Data["theirs"]))
	assert.Equal(t, "westeurope", string(after.Data["azure_region"]))
	assert.Equal(t, "edge", after.Labels["team"])
	assert.NotContains(t, after.Data, "azure_client_id")

	facts.Secret = after
	again, err := secret.Decide(t.Context(), engine, facts)
	require.NoError(t, err)
	assert.Nil(t, again.After)
	assert.Equal(t, verdictv1.Action_ACTION_NONE, again.Decision.GetAction())
	assert.Equal(t, "UpToDate", again.Decision.GetReason())
}

func TestDotsInAClustersNameBecomeDashesInItsNamespace(t *testing.T) {
	assert.Equal(t, "clusters-j-eu", secret.Namespace(example(t, "name: juniper", "name: j.eu").Hosted))
}

func TestAPauseIsReadByTheClientsClock(t *testing.T) {
	paused := func(until string) secret.Facts {
		return example(t, "  infraID:", "  pausedUntil: '"+until+"'\n  infraID:")
	}
	for until, want := range map[string]string{
		"true":                      "ClusterPaused",
		"9999-01-01T00:00:00Z":      "ClusterPaused",
		"false":                     "Owner",
		"2001-01-01T00:00:00+02:00": "Owner",
	} {
		change, err := secret.Decide(t.Context(), engine, paused(until))
		require.NoError(t, err)
		assert.Equal(t, want, change.Decision.GetReason(), until)
	}
	_, err := secret.Decide(t.Context(), engine, paused("tomorrow"))
	assert.ErrorContains(t, err, `spec.pausedUntil: "tomorrow" is neither`)
}

func TestAWrongAnswerIsRefused(t *testing.T) {
	type response = *verdictv1.DecideSecretResponse
	for want, tamper := range map[string]func(response){
		`about "Secret clusters-juniper/pull-secret"`: func(r response) { r.Decision.Subject.Name = "pull-secret" },
		`names "other" as the owner`:                  func(r response) { r.Owner = "other" },
		"REJECT does not go with its result": func(r response) {
			r.Decision.Action = verdictv1.Action_ACTION_REJECT
		},
		"its action 9": func(r response) { r.Decision.Action = 9 },
	} {
		change, err := secret.Decide(t.Context(), testcases.Tampering(engine, tamper), example(t))
		require.ErrorIs(t, err, clients.ErrBadAnswer, want)
		require.ErrorContains(t, err, want)
		assert.Nil(t, change.After)
	}
}
