package terminal

import (
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"golang.org/x/term"

	"github.com/operator-verdict/verdict/internal/fault"
)

// Streams are a command's standard input, output and error.
type Streams struct {
	In       io.Reader
	Out, Err io.Writer
}

// Sayf writes one line to standard error, whatever its arguments hold.
func (s Streams) Sayf(format string, args ...any) {
	fmt.Fprintln(s.Err, "verdict: "+Text(fmt.Sprintf(format, args...)))
}

// Say writes each note as a line to standard error.
func (s Streams) Say(notes []string) {
	for _, note := range notes {
		s.Sayf("%s", note)
	}
}

// Errors returns the errors that were joined into one, so that each can have its own line.
func Errors(err error) []error {
	joined, ok := err.(interface{ Unwrap() []error })
	if !ok {
		if err == nil {
			return nil
		}
		return []error{err}
	}
	var all []error
	for _, part := range joined.Unwrap() {
		all = append(all, Errors(part)...)
	}
	return all
}

// BadInput marks an error, and each one joined in it, as the user's to correct. It returns nil for nil.
func BadInput(err error) error {
	var marked []error
	for _, part := range Errors(err) {
		marked = append(marked, fault.BadInput("%v", part))
	}
	return errors.Join(marked...)
}

const progressInterval = 200 * time.Millisecond

// Progress keeps one line up to date on a terminal, once the work has taken a moment.
type Progress struct {
	out   io.Writer // nil if it is not a terminal
	next  time.Time
	shown bool
}

// NewProgress returns a Progress that shows nothing unless out is a terminal.
func NewProgress(out io.Writer) *Progress {
	if file, ok := out.(*os.File); !ok || !term.IsTerminal(int(file.Fd())) {
		return &Progress{}
	}
	return &Progress{out: out, next: time.Now().Add(progressInterval)}
}

// Counter returns a function that shows a count in a format, such as "read %d objects".
func (p *Progress) Counter(format string) func(int) {
	return func(n int) {
		if p.out != nil && time.Now().After(p.next) {
			fmt.Fprintf(p.out, "\r\x1b[Kverdict: "+format, n)
			p.shown = true
			p.next = time.Now().Add(progressInterval)
		}
	}
}

// Clear erases the line.
func (p *Progress) Clear() {
	if p.shown {
		fmt.Fprint(p.out, "\r\x1b[K")
		p.shown = false
	}
}
