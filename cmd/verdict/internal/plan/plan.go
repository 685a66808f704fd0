package plan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"google.golang.org/grpc"

	"github.com/operator-verdict/verdict/clients"
	"github.com/operator-verdict/verdict/clients/release"
	"github.com/operator-verdict/verdict/cmd/verdict/internal/plain"
	"github.com/operator-verdict/verdict/cmd/verdict/internal/report"
)

// Planner says how to decide.
type Planner struct {
	Conn grpc.ClientConnInterface
	// Seed is the caller's seed, or nil for all.
	Seed *string
	// Namespace names the guest cluster where the input has several.
	Namespace string
	Graph     *release.Graph
}

// Plan is every answer, and what stood in the way of others.
type Plan struct {
	Rows []Row
	// Problems are bad input. Notes are what a reader should know to trust the rows.
	Problems []error
	Notes    []string
}

// Row is the answer about one subject.
type Row struct {
	// Name is the decision's, such as "shoot".
	Name string
	clients.Change
	// Hold is set for a node class, and Claim for a NodeClaim.
	Hold  *bool
	Claim *Claim
	// decidedKeys are those that the decision sets in a Secret, whether or not they change.
	decidedKeys []string
}

// Claim is a NodeClaim's release.
type Claim struct {
	ReleaseImage string `json:"releaseImage"`
	Version      string `json:"version"`
	Replaced     bool   `json:"replaced"`
}

type run struct {
	Planner
	in       *Input
	plan     Plan
	reported map[string]bool
}

// Plan goes on after bad input, and stops at any other error.
func (p Planner) Plan(ctx context.Context, in *Input) (Plan, error) {
	r := &run{Planner: p, in: in, reported: map[string]bool{}}
	for _, decide := range []func(context.Context) error{r.releases, r.nodes, r.shoots, r.secrets} {
		start := len(r.plan.Rows)
		if err := decide(ctx); err != nil {
			return Plan{}, err
		}
		slices.SortStableFunc(r.plan.Rows[start:], bySubject)
	}
	return r.plan, nil
}

// bySubject puts classes before their claims and Nodes before Machines, whatever the order of the input.
func bySubject(x, y Row) int {
	a, b := report.SubjectOf(x.Decision), report.SubjectOf(y.Decision)
	return cmp.Or(cmp.Compare(b.Kind, a.Kind), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
}

// report keeps bad input as a problem, and returns any other error.
func (r *run) report(err error) error {
	for _, part := range plain.Errors(err) {
		if !errors.Is(part, clients.ErrBadInput) {
			return part
		}
		if located := r.in.locate(part); r.isNew(located.Error()) {
			r.plan.Problems = append(r.plan.Problems, located)
		}
	}
	return nil
}

func (r *run) notef(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); r.isNew(note) {
		r.plan.Notes = append(r.plan.Notes, note)
	}
}

func (r *run) isNew(text string) bool {
	known := r.reported[text]
	r.reported[text] = true
	return !known
}
