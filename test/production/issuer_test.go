package production_test

import (
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"
	"github.com/stretchr/testify/require"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/util/keyutil"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/operator-verdict/verdict/internal/testutil/testpki"
	"github.com/operator-verdict/verdict/test/internal/harness"
)

const auditVerdict = `
apiVersion: audit.k8s.io/v1
kind: Policy
rules:
  - level: Metadata
    users: [system:serviceaccount:verdict-system:verdict]
    omitStages: [ResponseStarted, ResponseComplete]
`

// issuer is a real API server, which records every request that verdict makes to it.
type issuer struct {
	*envtest.Environment
	api           *kubernetes.Clientset
	url, auditLog string
}

func startIssuer(t *testing.T) *issuer {
	t.Helper()
	free, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	require.NoError(t, free.Close())
	folder := t.TempDir()
	i := &issuer{
		Environment: harness.APIServer(harness.Kubernetes),
		url:         "https://" + free.Addr().String(),
		auditLog:    folder + "/audit.log",
	}

	server := i.ControlPlane.GetAPIServer()
	server.Address, server.Port, _ = net.SplitHostPort(free.Addr().String())
	server.Configure().
		Set("service-account-issuer", i.url).
		// As in a stock cluster, the keys are said to be on another host than the issuer.
		Set("service-account-jwks-uri", "https://127.0.0.2:"+server.Port+"/openid/v1/jwks").
		Set("audit-policy-file", testpki.Write(folder+"/audit.yaml", []byte(auditVerdict))).
		Set("audit-log-path", i.auditLog)
	config, err := i.Start()
	require.NoError(t, err)
	t.Cleanup(func() { _ = i.Stop() })
	i.api = kubernetes.NewForConfigOrDie(config)
	return i
}

// token makes a service account if there is none, and asks for a token as a kubelet would.
func (i *issuer) token(t *testing.T, namespace, name string, audiences ...string) string {
	t.Helper()
	core := i.api.CoreV1()
	home := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace}}
	_, err := core.Namespaces().Create(t.Context(), home, metav1.CreateOptions{})
	require.NoError(t, client.IgnoreAlreadyExists(err))
	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Name: name}}
	_, err = core.ServiceAccounts(namespace).Create(t.Context(), account, metav1.CreateOptions{})
	require.NoError(t, client.IgnoreAlreadyExists(err))
	request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{Audiences: audiences}}
	request, err = core.ServiceAccounts(namespace).CreateToken(t.Context(), name, request, metav1.CreateOptions{})
	require.NoError(t, err)
	return request.Status.Token
}

// reissue signs a token again with the API server's key and another expiry. The API
// server itself issues none that lasts under ten minutes.
func (i *issuer) reissue(t *testing.T, token string, expiry time.Time) string {
	t.Helper()
	parsed, err := jwt.ParseSigned(token, []jose.SignatureAlgorithm{jose.RS256, jose.ES256})
	require.NoError(t, err)
	var claims jwt.Claims
	require.NoError(t, parsed.UnsafeClaimsWithoutVerification(&claims))
	claims.Expiry = jwt.NewNumericDate(expiry)

	key, err := keyutil.PrivateKeyFromFile(filepath.Join(i.ControlPlane.GetAPIServer().CertDir, "sa-signer.key"))
	require.NoError(t, err)
	algorithm := jose.SignatureAlgorithm(parsed.Headers[0].Algorithm)
	signer, err := jose.NewSigner(jose.SigningKey{Algorithm: algorithm, Key: key}, nil)
	require.NoError(t, err)
	token, err = jwt.Signed(signer).Claims(claims).Serialize()
	require.NoError(t, err)
	return token
}

func (i *issuer) requestsFromVerdict(t *testing.T) int {
	t.Helper()
	lines, err := os.ReadFile(i.auditLog)
	require.NoError(t, err)
	return strings.Count(string(lines), "\n")
}
