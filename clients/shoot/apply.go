package shoot

import (
	"context"
	"slices"

	"google.golang.org/grpc"

	"github.com/operator-verdict/verdict/clients"
	"github.com/operator-verdict/verdict/clients/internal/ask"
	verdictv1 "github.com/operator-verdict/verdict/gen/verdict/v1"
	"github.com/operator-verdict/verdict/internal/fault"
	"github.com/operator-verdict/verdict/internal/object"
)

// Decide asks about a Shoot. Write the Change to the garden cluster.
func Decide(ctx context.Context, conn grpc.ClientConnInterface, facts Facts) (clients.Change, error) {
	return decide(ctx, conn, facts, false)
}

func decide(ctx context.Context, conn grpc.ClientConnInterface, facts Facts, noLabels bool) (clients.Change, error) {
	request, err := Request(facts)
	if err != nil {
		return clients.Change{}, err
	}
	if noLabels {
		request.Labels = nil
	}
	response := &verdictv1.DecideShootResponse{}
	id, err := ask.Call(ctx, conn, request, response)
	if err != nil {
		return clients.Change{}, object.Blame(facts.Shoot, fault.Rename(err, fieldNames))
	}
	change, err := Apply(facts, request, response)
	change.ID = id
	return change, err
}

// Apply checks a response against its request, and returns what it does to the Shoot.
func Apply(
	facts Facts, request *verdictv1.DecideShootRequest, response *verdictv1.DecideShootResponse,
) (clients.Change, error) {
	if err := check(request.GetShoot(), response); err != nil {
		return clients.Change{}, err
	}
	return ask.Change(response, facts.Shoot, func(shoot object.Fields) {
		if update := response.GetStatusUpdate(); update != nil {
			updateStatus(shoot, update, remainingAutoPools(request.GetShoot(), update))
		}
		if update := response.GetOperationUpdate(); update != nil {
			updateOperation(shoot, update.GetOperation())
		}
	})
}

func check(asked *verdictv1.Shoot, response *verdictv1.DecideShootResponse) error {
	status := response.GetStatusUpdate()
	operation := response.GetOperationUpdate()
	subject := &verdictv1.Subject{Kind: "Shoot", Namespace: asked.GetNamespace(), Name: asked.GetName()}
	if err := ask.Check(response.GetDecision(), subject, status != nil || operation != nil); err != nil {
		return err
	}
	for _, pool := range status.GetPendingManualPools() {
		if !slices.Contains(asked.GetPendingManualPools(), pool) {
			return fault.BadAnswer("it adds the pool %q to the manual list", pool)
		}
	}
	pending := len(status.GetPendingManualPools()) + len(remainingAutoPools(asked, status))
	if status.GetRemoveInPlaceUpdates() && pending > 0 {
		return fault.BadAnswer("it removes status.inPlaceUpdates while pools are pending")
	}
	// Gardener has operations that rotate credentials and replace nodes.
	if name := operation.GetOperation(); name != "" && name != "reconcile" {
		return fault.BadAnswer("it asks for the operation %q", name)
	}
	// A service from before version 2 of the rules does not know of confined Shoots.
	if operation.GetOperation() != "" && asked.GetRolloutConfined() {
		return fault.BadAnswer("it asks for a reconcile outside the maintenance window; upgrade the service")
	}
	return nil
}

func remainingAutoPools(asked *verdictv1.Shoot, update *verdictv1.ShootStatusUpdate) []string {
	return slices.DeleteFunc(slices.Clone(asked.GetPendingAutoPools()), func(pool string) bool {
		return slices.Contains(update.GetFinishedAutoPools(), pool)
	})
}

func updateStatus(shoot object.Fields, update *verdictv1.ShootStatusUpdate, autoPools []string) {
	if update.GetRemoveInPlaceUpdates() {
		delete(object.At(shoot, "status"), "inPlaceUpdates")
		return
	}
	pending := object.Make(shoot, "status", "inPlaceUpdates", "pendingWorkerUpdates")
	setList(pending, "manualInPlaceUpdate", update.GetPendingManualPools())
	if len(update.GetFinishedAutoPools()) > 0 {
		setList(pending, "autoInPlaceUpdate", autoPools)
	}
}

func setList(pending object.Fields, key string, pools []string) {
	if len(pools) == 0 {
		delete(pending, key)
		return
	}
	pending[key] = object.List(pools)
}

func updateOperation(shoot object.Fields, operation string) {
	if operation == "" {
		delete(object.At(shoot, "metadata", "annotations"), operationAnnotation)
	} else {
		object.Make(shoot, "metadata", "annotations")[operationAnnotation] = operation
	}
}
