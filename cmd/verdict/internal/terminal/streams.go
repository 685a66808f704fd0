package terminal

import (
	"errors"
	"fmt"
	"io"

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
