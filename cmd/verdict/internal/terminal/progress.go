package terminal

import (
	"fmt"
	"io"
	"os"
	"time"

	"golang.org/x/term"
)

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
