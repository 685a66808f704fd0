package sidecar

import (
	"context"
	"time"

	"google.golang.org/grpc"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/operator-verdict/verdict/clients"
	"github.com/operator-verdict/verdict/clients/internal/ask"
	"github.com/operator-verdict/verdict/clients/internal/loop"
	verdictv1 "github.com/operator-verdict/verdict/gen/verdict/v1"
	"github.com/operator-verdict/verdict/internal/fault"
	"github.com/operator-verdict/verdict/internal/object"
)

// Injector puts minters into the workloads that an operator renders. Keep one for
// the operator's life, so that an outage is announced once. It is safe for concurrent use.
type Injector struct {
	Conn grpc.ClientConnInterface
	// Events, if set, records outages and rejections on the workload.
	Events events.EventRecorder

	holds loop.Holds
}

// Result says how an injection went.
type Result struct {
	// Decision is nil if there was no answer and the stored minters were kept.
	Decision *verdictv1.Decision
	// RequeueAfter is when to inject again: in seconds without an answer, and else in
	// minutes, so that a new policy reaches the workload.
	RequeueAfter time.Duration
}

// Inject changes a Pod, or a workload with a pod template, in place. Stored is the
// same workload as the cluster has it, or nil if it is new.
//
// Without an answer, a workload that has a stored one gets that one's minters and
// no error. After an error, do not write the workload: it is unchanged, and may lack
// its minter. clients.Requeue turns the error into a reconciler's result.
func (i *Injector) Inject(ctx context.Context, workload, stored client.Object, facts Facts) (Result, error) {
	path := podSpecPath(workload)
	var storedPod object.Fields
	if !object.Absent(stored) {
		fields, err := object.Copy(stored)
		if err != nil {
			return Result{}, err
		}
		storedPod = object.At(fields, path...)
	}
	return i.edit(ctx, workload, workload, path, storedPod, facts)
}

// InjectPodSpec is Inject for an operator that builds the pod spec apart from its
// workload, which here only gives the kind, name and labels.
func (i *Injector) InjectPodSpec(ctx context.Context, workload client.Object, spec, stored *corev1.PodSpec, facts Facts) (Result, error) {
	var storedPod object.Fields
	if stored != nil {
		fields, err := object.Copy(&corev1.Pod{Spec: *stored})
		if err != nil {
			return Result{}, err
		}
		storedPod = object.At(fields, "spec")
	}
	pod := &corev1.Pod{Spec: *spec}
	result, err := i.edit(ctx, workload, pod, []string{"spec"}, storedPod, facts)
	*spec = pod.Spec
	return result, err
}

// edit changes the pod spec that holder has at path.
func (i *Injector) edit(ctx context.Context, workload, holder client.Object, path []string, stored object.Fields, facts Facts) (Result, error) {
	var result Result
	after, err := object.Edit(holder, func(fields object.Fields) error {
		response, err := i.ask(ctx, workload, fields, path, facts)
		// An empty object, as a Get that found nothing leaves it, is not a stored workload.
		if clients.IsHold(err) && len(object.Items(stored, containers)) > 0 {
			keepMinters(object.Make(fields, path...), stored)
			requeue, _ := clients.Requeue(err)
			result.RequeueAfter = requeue.RequeueAfter
			return nil
		} else if err != nil {
			return err
		}
		result = Result{Decision: response.GetDecision(), RequeueAfter: loop.NextResync(0)}
		if d := result.Decision; d.GetAction() == verdictv1.Action_ACTION_REJECT {
			i.event(workload, d.GetReason(), d.GetMessage())
			return fault.New(clients.ErrRejected, nil, "%s: %s", object.Name(workload), d.GetMessage())
		}
		for _, minter := range response.GetMinters() {
			inject(object.Make(fields, path...), minter)
		}
		return nil
	})
	if after != nil {
		object.Overwrite(holder, after)
	}
	return result, err
}

func (i *Injector) ask(ctx context.Context, workload client.Object, fields object.Fields, path []string, facts Facts) (*verdictv1.DecideSidecarResponse, error) {
	request, err := newRequest(workload, fields, path, facts)
	if err != nil {
		return nil, err
	}
	response := &verdictv1.DecideSidecarResponse{}
	if _, err = ask.Call(ctx, i.Conn, request, response); err == nil {
		err = check(request, response)
	}
	if d := response.GetDecision(); err == nil && d.GetAction() == verdictv1.Action_ACTION_WAIT {
		// No rule says so today. Taken for NONE, it would strip a workload rendered afresh.
		err = fault.New(clients.ErrUnavailable, nil, "verdict has no answer yet: %s", d.GetMessage())
	}
	// One key stands for all workloads: nobody would say when a held one is deleted.
	if i.holds.Observe(ctx, "sidecar", client.ObjectKey{}, err) {
		i.event(workload, loop.ReasonHolding, loop.HoldingNote(err))
	}
	if err != nil {
		return nil, object.Blame(workload, err)
	}
	ask.Count("sidecar", response.GetDecision())
	return response, nil
}

func (i *Injector) event(workload client.Object, reason, note string) {
	if i.Events != nil {
		loop.Emit(i.Events, workload, corev1.EventTypeWarning, reason, note)
	}
}
