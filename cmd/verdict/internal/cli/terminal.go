package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"golang.org/x/term"
	"google.golang.org/grpc"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

// progress keeps one line up to date on a terminal, once the work has taken a moment.
type progress struct {
	out   io.Writer // nil if it is not a terminal
	next  time.Time
	shown bool
	calls int
}

const progressEvery = 200 * time.Millisecond

func newProgress(out io.Writer) *progress {
	if file, ok := out.(*os.File); !ok || !term.IsTerminal(int(file.Fd())) {
		return &progress{}
	}
	return &progress{out: out, next: time.Now().Add(progressEvery)}
}

func (p *progress) read(objects int) { p.showf("read %d objects", objects) }

func (p *progress) showf(format string, n int) {
	if p.out != nil && time.Now().After(p.next) {
		fmt.Fprintf(p.out, "\r\x1b[Kverdict: "+format, n)
		p.shown, p.next = true, time.Now().Add(progressEvery)
	}
}

func (p *progress) clear() {
	if p.shown {
		fmt.Fprint(p.out, "\r\x1b[K")
		p.shown = false
	}
}

func (p *progress) counting(conn grpc.ClientConnInterface) grpc.ClientConnInterface {
	return countingConn{conn, p}
}

type countingConn struct {
	grpc.ClientConnInterface
	progress *progress
}

func (c countingConn) Invoke(ctx context.Context, method string, args, reply any, opts ...grpc.CallOption) error {
	c.progress.calls++
	c.progress.showf("deciding, call %d", c.progress.calls)
	return c.ClientConnInterface.Invoke(ctx, method, args, reply, opts...)
}

// errorsAsNotes is a logger for commands that run once: it says each error once, and nothing else.
func errorsAsNotes(cmd *cobra.Command) logr.Logger {
	return logr.New(noteSink{cmd: cmd, said: map[string]bool{}})
}

type noteSink struct {
	cmd  *cobra.Command
	said map[string]bool
}

func (noteSink) Init(logr.RuntimeInfo)            {}
func (noteSink) Enabled(int) bool                 { return false }
func (noteSink) Info(int, string, ...any)         {}
func (s noteSink) WithValues(...any) logr.LogSink { return s }
func (s noteSink) WithName(string) logr.LogSink   { return s }

func (s noteSink) Error(err error, message string, _ ...any) {
	if note := fmt.Sprintf("%s: %v", message, err); !s.said[note] {
		s.said[note] = true
		sayf(s.cmd, "%s", note)
	}
}

// quietLibraries keeps client-go's own log off the terminal. Its failures come back as errors.
func quietLibraries() {
	log.SetLogger(logr.Discard())
	klog.SetLogger(logr.Discard())
}
