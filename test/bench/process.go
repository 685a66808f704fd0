package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/operator-verdict/verdict/test/internal/harness"
)

// process is a program under measurement.
type process struct {
	cmd    *exec.Cmd
	stderr bytes.Buffer
	exited chan struct{}
	err    error // set once it has exited
}

func start(cmd *exec.Cmd) (*process, error) {
	p := &process{cmd: cmd, exited: make(chan struct{})}
	cmd.Stderr = &p.stderr
	if err := cmd.Start(); err != nil {
		return nil, fmt.Errorf("%w; `make bench` builds what it runs", err)
	}
	go func() {
		if err := cmd.Wait(); err != nil {
			p.err = fmt.Errorf("%s: %w\n%s", cmd, err, &p.stderr)
		}
		close(p.exited)
	}()
	return p, nil
}

// startListening returns once the program accepts connections at the address.
func startListening(cmd *exec.Cmd, address string) (*process, error) {
	p, err := start(cmd)
	if err != nil {
		return nil, err
	}
	for deadline := time.Now().Add(harness.Patience); time.Now().Before(deadline); {
		select {
		case <-p.exited:
			return nil, errors.Join(fmt.Errorf("%s ended before it listened", cmd.Path), p.err)
		case <-time.After(10 * time.Millisecond):
		}
		if conn, err := net.Dial("tcp", address); err == nil {
			return p, conn.Close()
		}
	}
	p.stop()
	return nil, fmt.Errorf("%s does not listen at %s", cmd.Path, address)
}

func freeAddress() (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	return listener.Addr().String(), listener.Close()
}

func (p *process) stop() {
	_ = p.cmd.Process.Signal(syscall.SIGTERM) // It fails only if the program has ended.
	<-p.exited
}

// cpu is the time that its threads have run, in user and kernel mode. Unlike
// /proc/PID/stat, which counts ticks of 10 ms, it is exact enough for short turns.
func (p *process) cpu() (time.Duration, error) {
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", p.cmd.Process.Pid))
	var total time.Duration
	for _, thread := range threads {
		var ran time.Duration
		if text, err := os.ReadFile(thread); err == nil {
			_, _ = fmt.Sscan(string(text), &ran)
		}
		total += ran
	}
	if total == 0 {
		return 0, fmt.Errorf("/proc has no scheduler statistics for %s", p.cmd.Path)
	}
	return total, nil
}

// The fields of /proc/PID/status for resident memory.
const (
	residentNow  = "VmRSS"
	residentPeak = "VmHWM"
	residentOwn  = "RssAnon" // Without the pages of the binary, which the kernel shares and can drop.
)

func (p *process) mib(field string) (float64, error) {
	return procMiB(fmt.Sprintf("/proc/%d/status", p.cmd.Process.Pid), field)
}

func procMiB(path, field string) (float64, error) {
	var kib float64
	if _, err := fmt.Sscan(procField(path, field), &kib); err != nil {
		return 0, fmt.Errorf("%s has no %s", path, field)
	}
	return kib / 1024, nil
}

// procField returns the value of the first "name: value" line with the name, or "".
func procField(path, name string) string {
	text, _ := os.ReadFile(path)
	for line := range strings.Lines(string(text)) {
		if key, value, _ := strings.Cut(line, ":"); strings.TrimSpace(key) == name {
			return strings.TrimSpace(value)
		}
	}
	return ""
}

// runToEnd measures a command that must end with a given status. It polls for the
// peak memory, because a child's ru_maxrss starts at its parent's.
func runToEnd(cmd *exec.Cmd, status int) (cost, error) {
	began := time.Now()
	p, err := start(cmd)
	if err != nil {
		return cost{}, err
	}
	var peak float64
	for {
		select {
		case <-time.After(5 * time.Millisecond):
			now, _ := p.mib(residentPeak) // It may have just ended.
			peak = max(peak, now)
		case <-p.exited:
			state := cmd.ProcessState
			if state.ExitCode() != status {
				return cost{}, errors.Join(fmt.Errorf("the exit status is %d, not %d", state.ExitCode(), status), p.err)
			}
			return cost{
				Seconds:    time.Since(began).Seconds(),
				CPUSeconds: (state.UserTime() + state.SystemTime()).Seconds(),
				PeakMiB:    peak,
			}, nil
		}
	}
}

func output(ctx context.Context, program string, args ...string) (string, error) {
	text, err := exec.CommandContext(ctx, program, args...).CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("%s %s: %w\n%s", program, strings.Join(args, " "), err, text)
	}
	return string(text), nil
}
