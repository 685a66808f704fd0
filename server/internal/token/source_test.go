package token

import (
	"cmp"
	"crypto"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/go-jose/go-jose/v4"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/operator-verdict/verdict/internal/testutil/testpki"
)

// fakeHost serves a discovery document and keys, and counts the requests that carry credentials.
type fakeHost struct {
	*httptest.Server
	keys string
	// jwksHost is where the document says that the keys are, if not here.
	jwksHost   string
	private    bool
	authorized atomic.Int64
}

func startHost(t *testing.T, h *fakeHost) *fakeHost {
	h.Server = httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "" {
			h.authorized.Add(1)
		} else if h.private {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		if r.URL.Path == "/keys" {
			fmt.Fprintf(w, `{"keys": [%s]}`, h.keys)
		} else {
			fmt.Fprintf(w, `{"jwks_uri": "%s/keys"}`, cmp.Or(h.jwksHost, h.URL))
		}
	}))
	t.Cleanup(h.Close)
	return h
}

func (h *fakeHost) fetch(t *testing.T) ([]crypto.PublicKey, error) {
	folder := t.TempDir()
	ca := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: h.Certificate().Raw})
	s, err := newSource(Config{
		Issuer:      h.URL,
		CA:          testpki.Write(folder+"/ca.crt", ca),
		Credentials: testpki.Write(folder+"/token", []byte("the-pods-token")),
	})
	require.NoError(t, err)
	return s.fetch()
}

func publicKey(t *testing.T) string {
	encoded, err := json.Marshal(jose.JSONWebKey{Key: newKey(t).Public()})
	require.NoError(t, err)
	return string(encoded)
}

func TestAKeyOfAnUnknownTypeIsPassedOver(t *testing.T) {
	const unknown = `{"kty": "AKP", "alg": "ML-DSA-44", "pub": "AAAA"}`
	keys, err := startHost(t, &fakeHost{keys: unknown + "," + publicKey(t)}).fetch(t)
	require.NoError(t, err)
	assert.Len(t, keys, 1)

	_, err = startHost(t, &fakeHost{keys: unknown}).fetch(t)
	assert.ErrorContains(t, err, "has no public key of a known type")
}

func TestAPublicIssuerNeverGetsThePodsToken(t *testing.T) {
	public := startHost(t, &fakeHost{keys: publicKey(t)})
	_, err := public.fetch(t)
	require.NoError(t, err)
	assert.Zero(t, public.authorized.Load())
}

func TestTheHostThatADocumentNamesNeverGetsThePodsToken(t *testing.T) {
	other := startHost(t, &fakeHost{keys: publicKey(t), private: true})
	_, err := startHost(t, &fakeHost{private: true, jwksHost: other.URL}).fetch(t)
	require.ErrorContains(t, err, "403 Forbidden")
	assert.Zero(t, other.authorized.Load())
}

func TestAnAPIServerIsAskedForItsKeysUnderTheIssuersName(t *testing.T) {
	advertised := startHost(t, &fakeHost{private: true})
	keys, err := startHost(t, &fakeHost{keys: publicKey(t), private: true, jwksHost: advertised.URL}).fetch(t)
	require.NoError(t, err)
	assert.Len(t, keys, 1)
	assert.Zero(t, advertised.authorized.Load())
}

func TestWithoutACAOfItsOwnNoHostGetsThePodsToken(t *testing.T) {
	credentials := testpki.Write(t.TempDir()+"/token", []byte("the-pods-token"))
	s, err := newSource(Config{Issuer: issuer, JWKSURL: issuer + "/keys", Credentials: credentials})
	require.NoError(t, err)
	opened, err := s.open()
	require.NoError(t, err)
	assert.Empty(t, opened.bearer)
}
