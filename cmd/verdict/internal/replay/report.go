package replay

import (
	"bufio"
	"fmt"
	"io"
	"text/tabwriter"

	"github.com/operator-verdict/verdict/cmd/verdict/internal/terminal"
)

// Report is what a replay found. Its JSON form is the command's.
type Report struct {
	Calls int `json:"calls"`
	// Different counts calls, each of which may have answers about many subjects.
	Different   int           `json:"different"`
	Decisions   []*Total      `json:"decisions"`
	Transitions []*Transition `json:"transitions"`
	Subjects    []*Subject    `json:"subjects"`
	// AnswersNotListed counts the differing answers about subjects past the limit.
	AnswersNotListed int `json:"answersNotListed"`
	TornLines        int `json:"tornLines"`
	BadLines         int `json:"badLines"`
}

// Total counts one decision's calls.
type Total struct {
	Decision  string `json:"decision"`
	Calls     int    `json:"calls"`
	Different int    `json:"different"`
}

// Outcome is an answer in short.
type Outcome struct {
	Action string `json:"action"`
	Reason string `json:"reason"`
}

func (o Outcome) String() string { return terminal.Text(o.Action + " " + o.Reason) }

// Transition counts the answers that went from one outcome to another. The two are
// equal where only the result differs.
type Transition struct {
	Decision string  `json:"decision"`
	From     Outcome `json:"from"`
	To       Outcome `json:"to"`
	Answers  int     `json:"answers"`
}

// Subject is an object whose answers differ, with how the first of them does.
type Subject struct {
	Decision    string           `json:"decision"`
	Subject     terminal.Subject `json:"subject"`
	Answers     int              `json:"answers"`
	From        Outcome          `json:"from"`
	To          Outcome          `json:"to"`
	Differences []string         `json:"differences"`
}

// writeText writes the totals, then the subjects, then one line that sums up.
func (r Report) writeText(w io.Writer) error {
	out := bufio.NewWriter(w)
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	if r.Calls > 0 {
		fmt.Fprintln(table, "DECISION\tCALLS\tDIFFERENT")
		for _, total := range r.Decisions {
			fmt.Fprintf(table, "%s\t%d\t%d\n", total.Decision, total.Calls, total.Different)
		}
		fmt.Fprintln(table)
	}
	if r.Different > 0 {
		fmt.Fprintln(table, "DECISION\tWAS\tWOULD BE\tANSWERS")
		for _, t := range r.Transitions {
			fmt.Fprintf(table, "%s\t%s\t%s\t%d\n", t.Decision, t.From, t.To, t.Answers)
		}
		fmt.Fprintln(table)
	}
	_ = table.Flush() // The buffer keeps the error.

	for _, s := range r.Subjects {
		s.writeText(out)
	}
	if r.AnswersNotListed > 0 {
		fmt.Fprintf(out, "... and %s about further subjects; raise --max-subjects to list them\n\n",
			terminal.Count(r.AnswersNotListed, "answer"))
	}
	fmt.Fprintf(out, "%s replayed, %d would be answered differently\n",
		terminal.Count(r.Calls, "call"), r.Different)
	return out.Flush()
}

func (s *Subject) writeText(out *bufio.Writer) {
	name := s.Subject.String()
	if s.Subject.Cluster != "" {
		name += " of " + terminal.Text(s.Subject.Cluster)
	}
	fmt.Fprintf(out, "%s: %s -> %s (%s)\n", name, s.From, s.To, terminal.Count(s.Answers, "answer"))
	for _, line := range s.Differences {
		fmt.Fprintln(out, "    ~ "+terminal.Text(line))
	}
	fmt.Fprintln(out)
}
