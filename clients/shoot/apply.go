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
	request, err := Request(facts)
	if err != nil {
		return clients.Change{}, err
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
func Apply(facts Facts, request *verdictv1.DecideShootRequest, response *verdictv1.DecideShootResponse) (clients.Change, error) {
	if err := check(request.GetShoot(), response); err != nil {
		return clients.Change{}, err
	}
	after, err := object.Edit(facts.Shoot, func(shoot object.Fields) error {
		if update := response.GetStatusUpdate(); update != nil {
			updateStatus(shoot, update)
		}
		if update := response.GetOperationUpdate(); update != nil {
			updateOperation(shoot, update.GetOperation())
		}
		return nil
	})
	return clients.Change{Decision: response.GetDecision(), Policy: response.GetPolicy(), Before: facts.Shoot, After: after}, err
}

func check(asked *verdictv1.Shoot, response *verdictv1.DecideShootResponse) error {
	status, operation := response.GetStatusUpdate(), response.GetOperationUpdate()
	subject := &verdictv1.Subject{Kind: "Shoot", Namespace: asked.GetNamespace(), Name: asked.GetName()}
	if err := ask.Check(response.GetDecision(), subject, status != nil || operation != nil); err != nil {
		return err
	}
	for _, pool := range status.GetPendingManualPools() {
		if !slices.Contains(asked.GetPendingManualPools(), pool) {
			return fault.BadAnswer("it adds the pool %q to the manual list", pool)
		}
	}
	if status.GetRemoveInPlaceUpdates() && len(status.GetPendingManualPools())+len(asked.GetPendingAutoPools()) > 0 {
		return fault.BadAnswer("it removes status.inPlaceUpdates while pools are pending")
	}
	// Gardener has operations that rotate credentials and replace nodes.
	if name := operation.GetOperation(); name != "" && name != "reconcile" {
		return fault.BadAnswer("it asks for the operation %q", name)
	}
	return nil
}

func updateStatus(shoot object.Fields, update *verdictv1.ShootStatusUpdate) {
	const manualList = "manualInPlaceUpdate"
	switch {
	case update.GetRemoveInPlaceUpdates():
		delete(object.At(shoot, "status"), "inPlaceUpdates")
	case len(update.GetPendingManualPools()) == 0:
		delete(object.At(shoot, "status", "inPlaceUpdates", "pendingWorkerUpdates"), manualList)
	default:
		object.Make(shoot, "status", "inPlaceUpdates", "pendingWorkerUpdates")[manualList] = object.List(update.GetPendingManualPools())
	}
}

func updateOperation(shoot object.Fields, operation string) {
	if operation == "" {
		delete(object.At(shoot, "metadata", "annotations"), operationAnnotation)
	} else {
		object.Make(shoot, "metadata", "annotations")[operationAnnotation] = operation
	}
}
