// Package harness starts the real processes that the tests in this module run against.
// Everything listens on loopback.
package harness

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Patience bounds every wait for a condition. It is far above what any needs, and measures nothing.
const Patience = 60 * time.Second

// Path returns a path in the checkout, such as Path("bin", "tools", "helm").
func Path(parts ...string) string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(append([]string{filepath.Dir(file), "..", "..", ".."}, parts...)...)
}

// Verdict is the binary that `make build` wrote.
func Verdict() string { return Path("bin", "verdict") }

// Process is a running program, with what it has written so far.
type Process struct {
	cmd    *exec.Cmd
	exited chan struct{}

	mu     sync.Mutex
	output bytes.Buffer
}

// Start runs a command until it is stopped or the test ends. A test that fails shows its output.
func Start(t testing.TB, cmd *exec.Cmd) *Process {
	t.Helper()
	p := &Process{cmd: cmd, exited: make(chan struct{})}
	cmd.Stdout = p
	cmd.Stderr = p
	require.NoError(t, cmd.Start(), "`make test` and `make test-release` build what their tests run")
	go func() {
		_ = cmd.Wait()
		close(p.exited)
	}()
	t.Cleanup(func() {
		p.Kill()
		if t.Failed() {
			t.Logf("%s wrote:\n%s", cmd, p.Output())
		}
	})
	return p
}

func (p *Process) Write(data []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.output.Write(data)
}

// Output is its standard output and error together.
func (p *Process) Output() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.output.String()
}

// Await waits for the output to match a pattern, and returns the match with its groups.
func (p *Process) Await(t testing.TB, pattern string) []string {
	t.Helper()
	re := regexp.MustCompile(pattern)
	done := func() bool { return p.Exited() || re.MatchString(p.Output()) }
	require.Eventually(t, done, Patience, 5*time.Millisecond, "waiting for %s", pattern)
	match := re.FindStringSubmatch(p.Output())
	require.NotNil(t, match, "it exited without writing %s", pattern)
	return match
}

// Exited says whether it has ended.
func (p *Process) Exited() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

// Signal sends a signal and does not wait.
func (p *Process) Signal(signal os.Signal) { _ = p.cmd.Process.Signal(signal) }

// Kill sends SIGKILL and waits.
func (p *Process) Kill() {
	p.Signal(syscall.SIGKILL)
	<-p.exited
}

// Stop sends SIGTERM and returns the exit status.
func (p *Process) Stop(t testing.TB) int {
	t.Helper()
	p.Signal(syscall.SIGTERM)
	return p.Wait(t)
}

// Wait returns the exit status.
func (p *Process) Wait(t testing.TB) int {
	t.Helper()
	require.Eventually(t, p.Exited, Patience, 5*time.Millisecond, "waiting for %s to exit", p.cmd)
	return p.cmd.ProcessState.ExitCode()
}

// Server is a running `verdict serve`.
type Server struct {
	*Process
	Addr, MetricsAddr string
}

// Serve starts a server on free ports. A --listen among args wins.
func Serve(t testing.TB, args ...string) *Server {
	t.Helper()
	args = append([]string{"serve", "--listen", "127.0.0.1:0", "--metrics-listen", "127.0.0.1:0"}, args...)
	return AwaitServing(t, Start(t, exec.Command(Verdict(), args...)))
}

// AwaitServing waits for a process that runs `verdict serve` to say where it listens.
func AwaitServing(t testing.TB, p *Process) *Server {
	t.Helper()
	match := p.Await(t, `"address":"([^"]+)","metrics":"([^"]*)"`)
	return &Server{p, match[1], match[2]}
}

// Get returns the body of a page at an address, such as /metrics, or an error if the status is not 200.
func Get(address, path string) (string, error) {
	response, err := http.Get("http://" + address + path)
	if err != nil {
		return "", err
	}
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s answered %s", path, response.Status)
	}
	return string(body), err
}
