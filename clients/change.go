package clients

import (
	"context"
	"encoding/json"
	"fmt"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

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
}

const fieldOwner = client.FieldOwner("verdict")

// Write stores the difference, if there is one: first that of the status, then the
// rest, each as a merge patch under the latest resourceVersion. After a conflict or
// any other error, read the object and ask again.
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
	stored := c.Before.DeepCopyObject().(client.Object)
	status, statusDiffers := rest["status"]
	if statusDiffers {
		delete(rest, "status")
		patch := lockedPatch{object.Fields{"status": status}}
		if err := to.Status().Patch(ctx, stored, patch, fieldOwner); err != nil {
			return err
		}
	}
	if len(rest) == 0 {
		return nil
	}
	err = to.Patch(ctx, stored, lockedPatch{rest}, fieldOwner)
	if err != nil && statusDiffers {
		return fault.New(fault.ErrStatusWritten, err, "after its status: %v", err)
	}
	return err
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
