package shoot

import (
	"slices"
	"strconv"
	"strings"
	"time"

	verdictv1 "github.com/operator-verdict/verdict/gen/verdict/v1"
	"github.com/operator-verdict/verdict/internal/fault"
	"github.com/operator-verdict/verdict/policy/internal/rule"
)

const (
	reasonDeleting         rule.Reason = "ShootDeleting"
	reasonOtherSeed        rule.Reason = "OtherSeed"
	reasonNoWorker         rule.Reason = "NoWorker"
	reasonNoHashes         rule.Reason = "NoPoolHashes"
	reasonPoolsPending     rule.Reason = "ManualPoolsPending"
	reasonPoolsUpdated     rule.Reason = "ManualPoolsUpdated"
	reasonAutoPoolsUpdated rule.Reason = "AutoPoolsUpdated"
	reasonConfined         rule.Reason = "RolloutConfined"
	reasonReconcileDue     rule.Reason = "ReconcileDue"
	reasonAlreadyRequested rule.Reason = "ReconcileAlreadyRequested"
	reasonNotSettled       rule.Reason = "ShootNotSettled"
	reasonOtherOperation   rule.Reason = "OtherOperationPending"
	reasonForceFinished    rule.Reason = "ForcedUpdateFinished"
	reasonNothingDue       rule.Reason = "NothingDue"
)

const (
	operationReconcile = "reconcile"
	operationForce     = "force-in-place-update"
	// retryAfter is for a client without a watch on Shoots. One with a watch sees the end of a wait at once.
	retryAfter = 30 * time.Second
	// A maintenance window comes once a day.
	retryConfinedAfter = 10 * time.Minute
)

type answer = verdictv1.DecideShootResponse

// Decide says what to write to a Shoot's status and its operation annotation.
func (p Policy) Decide(request *verdictv1.DecideShootRequest) (*verdictv1.DecideShootResponse, error) {
	if err := validate(request); err != nil {
		return nil, err
	}
	t := rule.NewTrace(request.GetExplain())
	shoot := request.GetShoot()
	a := &answer{Decision: outOfScope(request, t)}
	if a.GetDecision() == nil {
		var v fault.Violations
		pools := readPools(shoot, request.GetWorker().GetPoolHashes().GetHashes(), &v, t)
		if err := v.Err(); err != nil {
			return nil, err
		}
		p.decide(shoot, pools, a, t)
	}
	t.Finish(a.GetDecision(), &verdictv1.Subject{Kind: "Shoot", Namespace: shoot.GetNamespace(), Name: shoot.GetName()})
	return a, nil
}

// outOfScope returns NONE for a Shoot that the caller must leave alone, and else nil.
func outOfScope(request *verdictv1.DecideShootRequest, t *rule.Trace) *verdictv1.Decision {
	shoot := request.GetShoot()
	switch {
	case t.Check("the Shoot is being deleted", shoot.GetDeleting()):
		return rule.None(reasonDeleting, "the Shoot is being deleted")
	case request.Seed != nil && t.Check("the Shoot belongs to another seed", shoot.GetSeedName() != request.GetSeed(),
		"its seed", shoot.GetSeedName(), "caller's seed", request.GetSeed()):
		return rule.None(reasonOtherSeed,
			"the Shoot belongs to seed %q, not %q", shoot.GetSeedName(), request.GetSeed())
	case !t.Check("the Shoot has a Worker", request.GetWorker() != nil):
		return rule.None(reasonNoWorker, "the Shoot has no Worker")
	case !t.Check("the Worker has a hash map", request.GetWorker().GetPoolHashes() != nil):
		return rule.None(reasonNoHashes, "the Worker reports no hashes of in-place pools")
	default:
		return nil
	}
}

func (p Policy) decide(shoot *verdictv1.Shoot, pools inPlacePools, a *answer, t *rule.Trace) {
	confined := shoot.GetRolloutConfined()
	listed := shoot.GetPendingManualPools()
	manual, finishedManual := pools.prune(listed, strategyManual, confined)
	auto := shoot.GetPendingAutoPools()
	var finishedAuto []string
	if version := shoot.GetGardenerVersion(); len(auto) > 0 &&
		t.Check("this Gardener prunes the auto list", prunesAutoList(version), "version", version) {
		auto, finishedAuto = pools.prune(auto, strategyAuto, confined)
	}

	if t.Check("manual pools are still pending", len(manual) > 0,
		"listed", rule.Names(listed), "pending", rule.Names(manual)) {
		a.Decision = rule.None(reasonPoolsPending,
			"a manual in-place update is still pending for %s", rule.Names(manual))
	} else if rotation := p.dueRotation(shoot, t); rotation != "" {
		requestReconcile(shoot, rotation, a, t)
	} else {
		p.endForcedUpdate(shoot, pools, auto, a, t)
	}

	if len(finishedManual)+len(finishedAuto) == 0 {
		return
	}
	a.StatusUpdate = &verdictv1.ShootStatusUpdate{
		PendingManualPools:   manual,
		FinishedAutoPools:    finishedAuto,
		RemoveInPlaceUpdates: len(manual)+len(auto) == 0,
	}
	if a.GetOperationUpdate() == nil {
		a.Decision = listsPruned(finishedManual, finishedAuto, a.GetDecision().GetMessage())
	}
}

// listsPruned is the decision of an answer that writes the status only.
func listsPruned(manual, auto []string, rest string) *verdictv1.Decision {
	switch {
	case len(auto) == 0:
		return rule.Apply(reasonPoolsUpdated, "the manual list loses %s; %s", rule.Names(manual), rest)
	case len(manual) == 0:
		return rule.Apply(reasonAutoPoolsUpdated, "the auto list loses %s; %s", rule.Names(auto), rest)
	default:
		return rule.Apply(reasonPoolsUpdated, "the manual list loses %s, and the auto list %s; %s",
			rule.Names(manual), rule.Names(auto), rest)
	}
}

func requestReconcile(shoot *verdictv1.Shoot, rotation string, a *answer, t *rule.Trace) {
	a.ReconcileNeeded = true
	operation := shoot.GetOperation()
	replaceable := operation == "" || operation == "retry" || operation == operationForce
	switch {
	case t.Check("a reconcile is already requested", asksForReconcile(operation), "operation", operation):
		a.Decision = rule.None(reasonAlreadyRequested,
			"the %s rotation needs a reconcile, and one is requested", rotation)
	case t.Check("the Shoot confines rollouts to its maintenance window", shoot.GetRolloutConfined()):
		// An edit to such a Shoot raises no generation, so nothing shows whether a reconcile would roll one out.
		a.Decision = rule.Wait(retryConfinedAfter, reasonConfined,
			"the %s rotation goes on in the maintenance window, since a reconcile now could roll out deferred edits",
			rotation)
	case !settled(shoot, t):
		// Gardener strips the annotation at once and raises the generation. Without this wait, a client would loop.
		a.Decision = rule.Wait(retryAfter, reasonNotSettled,
			"the %s rotation needs a reconcile once the Shoot settles: generation %d, observed %d, last operation %q",
			rotation, shoot.GetGeneration(), shoot.GetObservedGeneration(), shoot.GetLastOperationState())
	case t.Check("another operation is pending", !replaceable, "operation", operation):
		a.Decision = rule.Wait(retryAfter, reasonOtherOperation,
			"the %s rotation needs a reconcile, which would overwrite the pending operation %q", rotation, operation)
	default:
		a.OperationUpdate = &verdictv1.OperationUpdate{Operation: operationReconcile}
		a.Decision = rule.Apply(reasonReconcileDue,
			"no manual update is pending, so the %s rotation needs a reconcile to go on", rotation)
	}
}

func (p Policy) endForcedUpdate(shoot *verdictv1.Shoot, pools inPlacePools, auto []string, a *answer, t *rule.Trace) {
	if t.Check("an update was forced", shoot.GetOperation() == operationForce, "operation", shoot.GetOperation()) &&
		t.Check("the policy removes the force annotation", p.removeForce) &&
		settled(shoot, t) &&
		t.Check("every in-place pool is up to date", len(auto) == 0 && !pools.updating(),
			"pending auto pools", rule.Names(auto)) {
		a.OperationUpdate = &verdictv1.OperationUpdate{}
		a.Decision = rule.Apply(reasonForceFinished,
			"every in-place pool is up to date, so %s is removed", operationForce)
		return
	}
	a.Decision = rule.None(reasonNothingDue, "no manual update is pending and no rotation needs a reconcile")
}

// dueRotation names the first rotation that needs a reconcile, if any.
func (p Policy) dueRotation(shoot *verdictv1.Shoot, t *rule.Trace) string {
	for _, r := range rotations(shoot) {
		phase := r.GetPhase()
		rollouts := len(r.GetPendingRollouts())
		due := slices.Contains(p.duePhases, phase) || slices.Contains(p.duePhasesAfterRollout, phase) && rollouts == 0
		if t.Check("a rotation is due", due,
			"rotation", r.name, "phase", phase, "pending rollouts", strconv.Itoa(rollouts)) {
			return r.name
		}
	}
	return ""
}

func settled(shoot *verdictv1.Shoot, t *rule.Trace) bool {
	generation := shoot.GetGeneration()
	observed := shoot.GetObservedGeneration()
	state := shoot.GetLastOperationState()
	return t.Check("the Shoot is settled", generation == observed && (state == "" || state == "Succeeded"),
		"generation", strconv.FormatInt(generation, 10), "observed", strconv.FormatInt(observed, 10),
		"last operation", state)
}

func asksForReconcile(operation string) bool {
	for value := range strings.SplitSeq(operation, ";") {
		if strings.TrimSpace(value) == operationReconcile {
			return true
		}
	}
	return false
}
