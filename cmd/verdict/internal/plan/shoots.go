package plan

import (
	"context"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/operator-verdict/verdict/clients/shoot"
	"github.com/operator-verdict/verdict/internal/kinds"
	"github.com/operator-verdict/verdict/internal/object"
)

func (r *run) shoots(ctx context.Context) error {
	shoots := r.in.all(kinds.Shoot)
	if len(shoots) == 0 && len(r.in.all(kinds.Worker)) > 0 {
		r.notef("the input has Workers and no Shoots; add the garden cluster's")
	}
	var lacking []string
	for _, s := range shoots {
		noWorker, err := r.shoot(ctx, s)
		if err := r.report(err); err != nil {
			return err
		}
		if noWorker {
			lacking = append(lacking, client.ObjectKeyFromObject(s).String())
		}
	}
	if len(lacking) > 0 {
		slices.Sort(lacking)
		r.notef("the input has no Worker for Shoot %s; add the seed cluster's", some(lacking))
	}
	return nil
}

func (r *run) shoot(ctx context.Context, s client.Object) (noWorker bool, err error) {
	key, err := shoot.WorkerKey(s)
	if err != nil {
		return false, err
	}
	if r.in.isBroken(kinds.Worker, key) {
		r.notef("%s is left undecided, as its Worker could not be used", object.Name(s))
		return false, nil
	}
	change, err := shoot.Decide(ctx, r.Conn, shoot.Facts{Shoot: s, Worker: r.in.get(kinds.Worker, key), Seed: r.Seed})
	if err != nil {
		return false, err
	}
	r.plan.Rows = append(r.plan.Rows, Row{Name: "shoot", Change: change})
	return change.Decision.GetReason() == "NoWorker", nil
}
