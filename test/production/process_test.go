package production_test

import (
	"bufio"
	"errors"
	"os"
	"os/exec"
	"regexp"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	verdictv1 "github.com/operator-verdict/verdict/gen/verdict/v1"
	"github.com/operator-verdict/verdict/internal/testutil/testpki"
	"github.com/operator-verdict/verdict/test/internal/harness"
)

func TestAHangupDoesNotEndTheServer(t *testing.T) {
	t.Parallel()
	s := harness.Serve(t)
	s.Signal(syscall.SIGHUP)
	require.NoError(t, reconcile(t.Context(), dial(t, s.Addr), "alder"))
	assert.Zero(t, s.Stop(t))
}

func TestAnUnknownTracingSettingIsAWarning(t *testing.T) {
	t.Parallel()
	for _, env := range [][]string{
		{"OTEL_TRACES_EXPORTER=zipkin"},
		{"OTEL_EXPORTER_OTLP_ENDPOINT=http://127.0.0.1:1", "OTEL_EXPORTER_OTLP_PROTOCOL=http/protobuf"},
		{"OTEL_EXPORTER_OTLP_ENDPOINT=http://127.0.0.1:1", "OTEL_RESOURCE_ATTRIBUTES=no-value"},
	} {
		cmd := exec.Command(harness.Verdict(), "serve", "--listen", "127.0.0.1:0")
		cmd.Env = env
		s := harness.AwaitServing(t, harness.Start(t, cmd))
		assert.Regexp(t, `"level":"WARN".*(OTEL|OTLP)`, s.Output())
	}
}

func TestALimitOfZeroIsLoggedAsItsDefault(t *testing.T) {
	t.Parallel()
	harness.Serve(t, "--decision-log-backups", "0").Await(t, `"msg":"limits".*"decisionLogBackups":10`)
}

func TestAStandardErrorThatNobodyReadsBlocksNoCall(t *testing.T) {
	t.Parallel()
	reader, writer, err := os.Pipe()
	require.NoError(t, err)
	cmd := exec.Command(harness.Verdict(), "serve", "--listen", "127.0.0.1:0", "--log-level", "debug")
	cmd.Stderr = writer
	require.NoError(t, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		_ = errors.Join(reader.Close(), writer.Close())
	})
	var address []string
	for lines := bufio.NewScanner(reader); address == nil && lines.Scan(); {
		address = regexp.MustCompile(`"address":"([^"]+)"`).FindStringSubmatch(lines.Text())
	}

	shoots := verdictv1.NewShootServiceClient(dial(t, address[1]))
	for range 2000 { // Each call is logged, and a pipe holds a few hundred of those lines.
		_, err := shoots.DecideShoot(t.Context(), &verdictv1.DecideShootRequest{Shoot: &verdictv1.Shoot{Name: "fern"}})
		require.NoError(t, err)
	}
}

func TestAServerThatHasOnlyTokensIsReadyOnceItHasTheIssuersKeys(t *testing.T) {
	t.Parallel()
	i := startIssuer(t)
	folder := t.TempDir()
	cert, key := testpki.NewCA("ca").Issue("verdict", "127.0.0.1").Write(folder, "tls")
	credentials := testpki.Write(folder+"/own", []byte("refused"))
	s := harness.Serve(t, "--tls-cert", cert, "--tls-key", key, "--token-issuer", i.url,
		"--token-issuer-ca", testpki.Write(folder+"/issuer.crt", i.Config.CAData),
		"--token-issuer-credentials", credentials)
	s.Await(t, "401 Unauthorized")
	_, err := harness.Get(s.MetricsAddr, "/readyz")
	require.ErrorContains(t, err, "503")

	testpki.Write(credentials, []byte(i.token(t, "verdict-system", "verdict")))
	ready := func() bool {
		_, err := harness.Get(s.MetricsAddr, "/readyz")
		return err == nil
	}
	assert.Eventually(t, ready, harness.Patience, poll)
}
