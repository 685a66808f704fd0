package server

import (
	"crypto/tls"
	"crypto/x509"
	"net/url"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"
	reflectionpb "google.golang.org/grpc/reflection/grpc_reflection_v1"
	"google.golang.org/grpc/status"

	"github.com/operator-verdict/verdict/internal/testutil/testpki"
)

func mutualTLS(t *testing.T, ca *testpki.CA, allow ...string) Config {
	folder := t.TempDir()
	config := Config{TLSClientCA: testpki.Write(filepath.Join(folder, "ca.crt"), ca.PEM), Allow: allow}
	config.TLSCert, config.TLSKey = ca.Issue("first", "127.0.0.1").Write(folder, "tls")
	return config
}

func clientTLS(t *testing.T, ca *testpki.CA, pairs ...testpki.Pair) *tls.Config {
	config := &tls.Config{RootCAs: x509.NewCertPool(), NextProtos: []string{"h2"}}
	config.RootCAs.AppendCertsFromPEM(ca.PEM)
	for _, pair := range pairs {
		certificate, err := tls.X509KeyPair(pair.Cert, pair.Key)
		require.NoError(t, err)
		config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
			return &certificate, nil
		}
	}
	return config
}

func TestAnUnsafeOrContradictoryConfigDoesNotStart(t *testing.T) {
	t.Parallel()
	good := mutualTLS(t, testpki.NewCA("ca"))
	with := func(change func(*Config)) Config { c := good; change(&c); return c }
	for want, config := range map[string]Config{
		":8980 is not a loopback address":          {Listen: ":8980"},
		"0.0.0.0:8980 is not a loopback address":   {Listen: "0.0.0.0:8980"},
		`"8980" is not an address`:                 {Listen: "8980"},
		"--tls-cert and --tls-key go together":     {TLSCert: good.TLSCert},
		"over TLS only":                            {Insecure: true, Tokens: Tokens{Issuer: "https://127.0.0.1"}},
		"--allow needs callers to prove":           {Allow: []string{"cert:a=shoot"}},
		"need --token-issuer":                      with(func(c *Config) { c.Tokens.CA = c.TLSClientCA }),
		"missing.crt":                              with(func(c *Config) { c.TLSClientCA = "missing.crt" }),
		"has no PEM certificate":                   with(func(c *Config) { c.TLSClientCA = c.TLSKey }),
		`did you mean "shoot"?`:                    with(func(c *Config) { c.Allow = []string{"cert:a=shoots"} }),
		"the caller must be system:serviceaccount": with(func(c *Config) { c.Allow = []string{"gardenlet=shoot"} }),
		"cannot be negative":                       {MaxInFlight: -1},
	} {
		_, err := New(config)
		require.ErrorIs(t, err, ErrConfig, want)
		assert.ErrorContains(t, err, want)
	}
}

func TestAPatternStaysWithinOnePartOfAName(t *testing.T) {
	t.Parallel()
	list, err := parseAllowList([]string{
		"system:serviceaccount:clusters-*:cpo=sidecar,secret", "system:serviceaccount:garden:*=*",
	})
	require.NoError(t, err)
	for question, want := range map[[2]string]bool{
		{"system:serviceaccount:clusters-a:cpo", "secret"}:       true,
		{"system:serviceaccount:garden:anyone", "node"}:          true,
		{"system:serviceaccount:clusters-a:cpo", "release"}:      false,
		{"system:serviceaccount:clusters-a:cpo-2", "secret"}:     false,
		{"system:serviceaccount:clusters-a:x:cpo", "secret"}:     false,
		{"system:serviceaccount:garden", "node"}:                 false,
		{"cert:system:serviceaccount:clusters-a:cpo", "sidecar"}: false,
	} {
		assert.Equal(t, want, list.allows(question[0], question[1]), question)
	}
}

func TestCallersProveThemselvesAndHealthStaysOpen(t *testing.T) {
	t.Parallel()
	ca := testpki.NewCA("ca")
	s := start(t, mutualTLS(t, ca,
		"cert:gardenlet-*=shoot", "cert:karpenter=release", "cert:spiffe://fleet/ns/*/sa/gardenlet=shoot"))
	dial := func(pairs ...testpki.Pair) *grpc.ClientConn {
		return s.dial(t, grpc.WithTransportCredentials(credentials.NewTLS(clientTLS(t, ca, pairs...))))
	}
	spiffe := ca.IssueWith("", func(c *x509.Certificate) {
		c.URIs = []*url.URL{{Scheme: "spiffe", Host: "fleet", Path: "/ns/a/sa/gardenlet"}}
	})
	for name, c := range map[string]struct {
		conn *grpc.ClientConn
		want codes.Code
	}{
		"on the list":                {dial(ca.Issue("gardenlet-eu")), codes.OK},
		"on the list by its URI":     {dial(spiffe), codes.OK},
		"on it for another decision": {dial(ca.Issue("karpenter")), codes.PermissionDenied},
		"without a certificate":      {dial(), codes.Unauthenticated},
		"with another CA's":          {dial(testpki.NewCA("ca").Issue("gardenlet-eu")), codes.Unavailable},
		"in plain text":              {s.dial(t), codes.Unavailable},
	} {
		_, err := askShoot(c.conn, "fern")
		assert.Equal(t, c.want, status.Code(err), "%s: %v", name, err)
	}

	stranger := dial()
	_, err := healthpb.NewHealthClient(stranger).Check(t.Context(), &healthpb.HealthCheckRequest{})
	require.NoError(t, err)
	reflection, err := reflectionpb.NewServerReflectionClient(stranger).ServerReflectionInfo(t.Context())
	require.NoError(t, err)
	_, err = reflection.Recv()
	assert.Equal(t, codes.Unauthenticated, status.Code(err))
}

func TestRemovingACARefusesEvenAnOpenConnection(t *testing.T) {
	t.Parallel()
	ca := testpki.NewCA("a")
	config := mutualTLS(t, ca)
	caller := credentials.NewTLS(clientTLS(t, ca, ca.Issue("caller")))
	conn := start(t, config).dial(t, grpc.WithTransportCredentials(caller))
	_, err := askShoot(conn, "fern")
	require.NoError(t, err)
	testpki.Write(config.TLSClientCA, testpki.NewCA("b").PEM)
	require.Eventually(t, func() bool {
		_, err := askShoot(conn, "fern")
		return status.Code(err) == codes.Unauthenticated
	}, patience, tick)
}

func TestAHalfWrittenPairOrBundleLeavesTheLastGoodOneInUse(t *testing.T) {
	t.Parallel()
	ca := testpki.NewCA("ca")
	config := mutualTLS(t, ca)
	s := start(t, config)
	served := func() string {
		conn, err := tls.Dial("tcp", s.Addr(), clientTLS(t, ca))
		if err != nil {
			return err.Error()
		}
		defer func() { _ = conn.Close() }()
		return conn.ConnectionState().PeerCertificates[0].Subject.CommonName
	}

	second := ca.Issue("second", "127.0.0.1")
	testpki.Write(config.TLSCert, second.Cert)
	testpki.Write(config.TLSClientCA, testpki.NewCA("other").PEM, ca.PEM[:100])
	s.awaitMetric(t, "verdict_tls_load_failures_total 2")
	assert.Equal(t, "first", served())
	caller := credentials.NewTLS(clientTLS(t, ca, ca.Issue("caller")))
	_, err := askShoot(s.dial(t, grpc.WithTransportCredentials(caller)), "fern")
	require.NoError(t, err)

	testpki.Write(config.TLSKey, second.Key)
	require.Eventually(t, func() bool { return served() == "second" }, patience, 10*tick)
}
