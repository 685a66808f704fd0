package clients

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/operator-verdict/verdict/clients/internal/dropped"
	verdictv1 "github.com/operator-verdict/verdict/gen/verdict/v1"
	"github.com/operator-verdict/verdict/internal/fault"
	"github.com/operator-verdict/verdict/internal/object"
)

// Change is a decision about one object, and what it does to that object.
type Change struct {
	// Decision is the answer, checked against its question.
	Decision *verdictv1.Decision
	// Policy says which policy gave it.
	Policy *verdictv1.PolicyInfo
	// ID finds the call in the service's decision log. It is empty if there is none.
	ID string
	// Before is the object as it was read, never modified. It is nil if there is none yet.
	Before client.Object
	// After is a copy with the decision applied. It is nil if nothing differs.
	After client.Object
	// Dropped lists the fields that the decision sets and that After's Go type lacks. It is usually empty.
	Dropped string
}

// ErrDropped means that a write, or a part of it, was not stored because the object's
// Go type or its CRD lacks a field. Trying again will not help.
var ErrDropped = errors.New("a field was dropped")

const fieldOwner = client.FieldOwner("verdict")

// Write stores the difference, if there is one: first that of the status, then the
// rest, each as a merge patch under the latest resourceVersion. After a conflict or
// any other error, read the object and ask again. If a field has no place in the object,
// it stores the others and returns ErrDropped.
func (c Change) Write(ctx context.Context, to client.Client) error {
	if c.After == nil {
		return nil
	}
	if err := c.write(ctx, to); err != nil {
		return fmt.Errorf("writing %s: %w", object.Name(c.After), err)
	}
	return nil
}

func (c Change) write(ctx context.Context, to client.Client) error {
	if c.Before == nil {
		return to.Create(ctx, c.After.DeepCopyObject().(client.Object), fieldOwner)
	}
	whole, err := client.MergeFrom(c.Before).Data(c.After)
	if err != nil {
		return err
	}
	var rest object.Fields
	if err := json.Unmarshal(whole, &rest); err != nil {
		return err
	}
	if len(rest) == 0 && c.Dropped == "" {
		return fault.New(ErrDropped, nil, "the Go type %T drops all that the decision changes", c.After)
	}
	var pruned string
	stored := c.Before.DeepCopyObject().(client.Object)
	status, statusDiffers := rest["status"]
	if statusDiffers {
		delete(rest, "status")
		patch := lockedPatch{object.Fields{"status": status}}
		if err := to.Status().Patch(ctx, stored, patch, fieldOwner); err != nil {
			return err
		}
		// Only the status is checked, since Gardener's API server takes an operation annotation off at once.
		pruned, err = dropped.Fields(object.Fields{"status": status}, stored)
		if err != nil {
			return err
		}
	}
	if len(rest) > 0 {
		err = to.Patch(ctx, stored, lockedPatch{rest}, fieldOwner)
	}
	switch {
	case err != nil && statusDiffers:
		return fault.New(fault.ErrStatusWritten, err, "after its status: %v", err)
	case err != nil:
		return err
	case c.Dropped != "":
		return fault.New(ErrDropped, nil, "the Go type %T has no %s", c.After, c.Dropped)
	case pruned != "":
		return fault.New(ErrDropped, nil, "the API server did not keep %s; its CRD may be too old", pruned)
	default:
		return nil
	}
}

// lockedPatch is a merge patch that applies only at the resourceVersion of the object that it is sent for.
type lockedPatch struct{ fields object.Fields }

func (lockedPatch) Type() types.PatchType { return types.MergePatchType }

func (p lockedPatch) Data(o client.Object) ([]byte, error) {
	if o.GetResourceVersion() == "" {
		return nil, fmt.Errorf("%s has no resourceVersion; read it from the cluster first", object.Name(o))
	}
	object.Make(p.fields, "metadata")["resourceVersion"] = o.GetResourceVersion()
	return json.Marshal(p.fields)
}
