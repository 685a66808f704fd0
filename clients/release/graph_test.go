package release

import (
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/operator-verdict/verdict/internal/testutil/testpki"
)

func TestTheGraphIsAskedPerChannelAndAnOutageIsNotAMissingPin(t *testing.T) {
	asked := make(chan string, 1)
	replies := make(chan string, 1)
	endpoint := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		assert.Equal(t, "application/vnd.redhat.cincinnati.v1+json", r.Header.Get("Accept"))
		asked <- r.URL.RawQuery
		if reply := <-replies; reply == "503" {
			w.WriteHeader(http.StatusServiceUnavailable)
		} else {
			fmt.Fprint(w, reply)
		}
	}))
	defer endpoint.Close()
	graph, err := NewGraph(endpoint.URL+"/graph?id=7", nil)
	require.NoError(t, err)
	now := time.Now()
	graph.now = func() time.Time { return now }

	const twice = `{"nodes": [{"version": "4.20.1", "payload": "first"}, {"version": "4.20.1", "payload": "second"}]}`
	const fast = "arch=multi&channel=fast-4.20&id=7"
	for _, step := range []struct {
		after                            time.Duration
		channel, pin, reply, query, want string
	}{
		{0, "", "4.20.1", twice, fast, "GRAPH_OUTCOME_FOUND first"},
		{9 * time.Minute, "fast-4.20", "4.20.2", "", "", "GRAPH_OUTCOME_NOT_FOUND "},
		{0, "a&b", "4.20.1", `{"nodes": []}`, "arch=multi&channel=a%26b&id=7", "GRAPH_OUTCOME_EMPTY "},
		{time.Minute, "", "4.20.1", "503", fast, "GRAPH_OUTCOME_UNAVAILABLE "},
		{5 * time.Second, "", "4.20.1", `{"kind": "error"}`, fast, "GRAPH_OUTCOME_UNAVAILABLE "},
		{5 * time.Second, "", "4.20.1", `{"nodes": [{"name": "a"}]}`, fast, "GRAPH_OUTCOME_UNAVAILABLE "},
		{5 * time.Second, "", "4.20.1", "\ufeff" + twice, fast, "GRAPH_OUTCOME_FOUND first"},
	} {
		now = now.Add(step.after)
		if step.reply != "" {
			replies <- step.reply
		}
		found := graph.lookup(t.Context(), query{pin: step.pin, channel: step.channel})
		assert.Equal(t, step.want, found.GetOutcome().String()+" "+found.GetPayload())
		var got string
		select {
		case got = <-asked:
		default:
		}
		require.Equal(t, step.query, got)
	}
}

func TestAControlPlaneGraphAsksTheControlPlanesMirrorUnderItsCA(t *testing.T) {
	mirror := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"nodes": [{"version": "4.20.1", "payload": "mirrored"}]}`)
	}))
	defer mirror.Close()
	folder := t.TempDir()
	ca := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: mirror.Certificate().Raw})
	client, err := GraphClient(testpki.Write(folder+"/ca.crt", ca))
	require.NoError(t, err)
	file := testpki.Write(folder+"/graph.json", []byte(`{"nodes": [{"version": "4.20.1", "payload": "default"}]}`))
	following, err := NewControlPlaneGraph(file, client)
	require.NoError(t, err)
	fixed, err := NewGraph(file, client)
	require.NoError(t, err)
	untrusting, err := NewGraph(mirror.URL, nil)
	require.NoError(t, err)

	q := query{pin: "4.20.1", updateService: mirror.URL}
	assert.Equal(t, "mirrored", following.lookup(t.Context(), q).GetPayload())
	assert.Equal(t, "default", following.lookup(t.Context(), query{pin: "4.20.1"}).GetPayload())
	assert.Equal(t, "default", fixed.lookup(t.Context(), q).GetPayload())
	assert.Contains(t, untrusting.lookup(t.Context(), q).GetFailure(), "unknown authority")
	assert.Contains(t, following.lookup(t.Context(), query{pin: "4.20.1", updateService: file}).GetFailure(),
		"is not an http or https URL", "an object must not name a file to read")
}
