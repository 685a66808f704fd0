package production_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/operator-verdict/verdict/clients"
	"github.com/operator-verdict/verdict/internal/testutil/testpki"
	"github.com/operator-verdict/verdict/test/internal/harness"
)

func TestTokensOfARealAPIServer(t *testing.T) {
	t.Parallel()
	i := startIssuer(t)
	folder := t.TempDir()
	s, trust := startTLSService(t, 1,
		"--token-issuer", i.url,
		"--token-issuer-ca", testpki.Write(folder+"/issuer.crt", i.Config.CAData),
		"--token-issuer-credentials", testpki.Write(folder+"/own", []byte(i.token(t, "verdict-system", "verdict"))),
		"--allow", "system:serviceaccount:clusters-*:labeller=node",
		"--allow", "system:serviceaccount:garden:gardenlet=shoot")
	dialWith := func(t *testing.T, token string) (conn *clients.Conn, tokenFile string) {
		tokenFile = testpki.Write(t.TempDir()+"/token", []byte(token))
		return dial(t, s.target(), trust, clients.WithToken(tokenFile)), tokenFile
	}
	good := i.token(t, "clusters-demo", "labeller", "verdict")

	t.Run("ask the API server for nothing but discovery and the keys", func(t *testing.T) {
		for _, namespace := range []string{"clusters-a", "clusters-b", "clusters-c"} {
			conn, _ := dialWith(t, i.token(t, namespace, "labeller", "verdict"))
			startLoad(t, conn).requireNoFailure(t)
		}
		assert.Equal(t, 2, i.requestsFromVerdict(t))
	})

	for _, c := range []struct {
		name, token string
		code        codes.Code
		message     string
	}{
		{
			"are refused once expired",
			i.reissue(t, good, time.Now().Add(-time.Minute)),
			codes.Unauthenticated,
			"expired",
		},
		{
			"are refused for another audience",
			i.token(t, "clusters-demo", "labeller", "vault"),
			codes.Unauthenticated,
			"audience",
		},
		{
			"are refused for the API server's own audience",
			i.token(t, "clusters-demo", "labeller"),
			codes.Unauthenticated,
			"audience",
		},
		{
			"are refused outside the allow list",
			i.token(t, "default", "labeller", "verdict"),
			codes.PermissionDenied,
			"system:serviceaccount:default:labeller",
		},
		{
			"are refused for a decision that is not the caller's",
			i.token(t, "garden", "gardenlet", "verdict"),
			codes.PermissionDenied,
			"use node",
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			conn, _ := dialWith(t, c.token)
			err := reconcile(t.Context(), conn, "alder")
			require.ErrorIs(t, err, clients.ErrDenied)
			assert.Equal(t, c.code, status.Code(err))
			assert.ErrorContains(t, err, c.message)
		})
	}

	t.Run("are required", func(t *testing.T) {
		assert.Equal(t, codes.Unauthenticated, status.Code(reconcile(t.Context(), dial(t, s.target(), trust), "alder")))
	})

	t.Run("rotate under load without a restart", func(t *testing.T) {
		conn, file := dialWith(t, good)
		l := startLoad(t, conn)
		testpki.Write(file, []byte(i.token(t, "clusters-rotated", "labeller", "verdict")))
		s.awaitCaller(t, "system:serviceaccount:clusters-rotated:labeller")
		l.requireNoFailure(t)
	})

	t.Run("work again once an expired one is replaced", func(t *testing.T) {
		conn, file := dialWith(t, i.reissue(t, good, time.Now().Add(-time.Minute)))
		require.ErrorIs(t, reconcile(t.Context(), conn, "alder"), clients.ErrDenied)
		testpki.Write(file, []byte(i.reissue(t, good, time.Now().Add(time.Hour))))
		accepted := func() bool { return reconcile(t.Context(), conn, "alder") == nil }
		assert.Eventually(t, accepted, harness.Patience, poll)
	})

	t.Run("are accepted while the API server is away", func(t *testing.T) {
		conn, _ := dialWith(t, i.token(t, "clusters-unseen", "labeller", "verdict"))
		require.NoError(t, i.Stop())
		assert.NoError(t, reconcile(t.Context(), conn, "alder"))
	})
}
