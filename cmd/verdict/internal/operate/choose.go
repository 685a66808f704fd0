package operate

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/operator-verdict/verdict/cmd/verdict/internal/fleet"
)

// job is one that can run here.
type job struct {
	fleet.Job
	found     []fleet.Found
	namespace string
}

// choose finds the jobs whose APIs are there, and says which it leaves out. To
// leave out a decision that was named to be written is an error.
func (o Operator) choose(ctx context.Context) ([]job, error) {
	var jobs []job
	reasons := map[string][]string{}
	for _, candidate := range fleet.Jobs() {
		if len(o.Only) > 0 && !slices.Contains(o.Only, candidate.Decision) || o.Component != "" && candidate.Component != "" && candidate.Component != o.Component {
			continue
		}
		j, leftOut, err := o.check(ctx, candidate)
		if err != nil {
			return nil, err
		}
		if leftOut == "" {
			jobs = append(jobs, j)
			continue
		}
		o.Logger.Info("Left out", "decision", j.Name(), "why", leftOut)
		reasons[j.Decision] = append(reasons[j.Decision], leftOut)
	}
	for _, decision := range o.Apply {
		if !slices.ContainsFunc(jobs, func(j job) bool { return j.Decision == decision }) {
			return nil, fmt.Errorf("--apply names %s, which cannot run: %s", decision, strings.Join(reasons[decision], "; "))
		}
	}
	if len(jobs) == 0 {
		return nil, errors.New("no decision can run on these clusters; the lines above say why")
	}
	return jobs, nil
}

func (o Operator) check(ctx context.Context, candidate fleet.Job) (j job, leftOut string, err error) {
	j = job{Job: candidate, namespace: o.Namespace}
	j.found, leftOut, err = o.Clusters.Check(ctx, candidate, fleet.Scope{Namespace: o.Namespace, Seed: o.Seed})
	if err != nil || leftOut != "" || !j.ForOneGuest() || j.namespace != "" {
		return j, leftOut, err
	}

	namespaces := map[string]bool{}
	for _, f := range j.found {
		if !f.PerGuest {
			continue
		}
		objects, err := f.Served.ListPaged(ctx, o.Clusters.Client(f.Role))
		if err != nil {
			return j, "", err
		}
		for _, object := range objects {
			namespaces[object.GetNamespace()] = true
		}
	}
	if len(namespaces) != 1 {
		return j, fmt.Sprintf("the management cluster has %d control plane namespaces; name the guest's with --control-plane-namespace", len(namespaces)), nil
	}
	j.namespace = slices.Collect(maps.Keys(namespaces))[0]
	return j, "", nil
}
