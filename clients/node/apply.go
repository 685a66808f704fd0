package node

import (
	"context"
	"errors"

	"google.golang.org/grpc"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/operator-verdict/verdict/clients"
	"github.com/operator-verdict/verdict/clients/internal/ask"
	verdictv1 "github.com/operator-verdict/verdict/gen/verdict/v1"
	"github.com/operator-verdict/verdict/internal/fault"
	"github.com/operator-verdict/verdict/internal/object"
)

// Decide asks about any number of nodes, in as many calls as that takes. Write each
// Change to the cluster of its object: under some policies there are Machines among
// them. Like Request, it can return the others' changes beside an ErrBadInput.
func Decide(ctx context.Context, conn grpc.ClientConnInterface, facts Facts) ([]clients.Change, error) {
	whole, badInput := Request(facts)
	if whole == nil {
		return nil, badInput
	}
	objects := indexObjects(facts)
	var all []clients.Change
	for _, request := range split(whole) {
		response := &verdictv1.DecideNodeLabelsResponse{}
		id, err := ask.Call(ctx, conn, request, response)
		if errors.Is(err, clients.ErrBadInput) {
			badInput = errors.Join(badInput, err)
			continue
		}
		if err != nil {
			return nil, err
		}
		changes, err := objects.apply(request, response)
		if err != nil {
			return nil, err
		}
		for _, change := range changes {
			change.ID = id
			all = append(all, change)
		}
	}
	return all, badInput
}

// Apply checks a response against its request, and returns what it does to each
// Node, and then to each Machine that it has an answer for.
func Apply(
	facts Facts, request *verdictv1.DecideNodeLabelsRequest, response *verdictv1.DecideNodeLabelsResponse,
) ([]clients.Change, error) {
	return indexObjects(facts).apply(request, response)
}

type objectsByName struct{ nodes, machines map[string]client.Object }

func indexObjects(facts Facts) objectsByName {
	index := objectsByName{map[string]client.Object{}, map[string]client.Object{}}
	for _, node := range facts.Nodes {
		index.nodes[node.GetName()] = node
	}
	for _, machine := range facts.Machines {
		if machine.GetNamespace() == facts.Namespace {
			index.machines[machine.GetName()] = machine
		}
	}
	return index
}

func (x objectsByName) apply(
	request *verdictv1.DecideNodeLabelsRequest, response *verdictv1.DecideNodeLabelsResponse,
) ([]clients.Change, error) {
	nodes := response.GetNodes()
	machines := response.GetMachines()
	if len(nodes) != len(request.GetNodes()) || len(machines) > 0 && len(machines) != len(request.GetMachines()) {
		return nil, fault.BadAnswer("it is about %d nodes and %d Machines, not %d and %d",
			len(nodes), len(machines), len(request.GetNodes()), len(request.GetMachines()))
	}
	var changes []clients.Change
	add := func(o client.Object, asked *verdictv1.Subject, answer *verdictv1.LabelDecision) error {
		after, err := relabel(o, asked, answer)
		change := clients.Change{Decision: answer.GetDecision(), Policy: response.GetPolicy(), Before: o, After: after}
		changes = append(changes, change)
		return err
	}
	namespace := request.GetControlPlaneNamespace()
	for i, answer := range nodes {
		name := request.GetNodes()[i].GetName()
		subject := &verdictv1.Subject{Kind: "Node", Name: name, Cluster: namespace}
		if err := add(x.nodes[name], subject, answer); err != nil {
			return nil, err
		}
	}
	for i, answer := range machines {
		name := request.GetMachines()[i].GetName()
		subject := &verdictv1.Subject{Kind: "Machine", Namespace: namespace, Name: name}
		if err := add(x.machines[name], subject, answer); err != nil {
			return nil, err
		}
	}
	return changes, nil
}

func relabel(o client.Object, asked *verdictv1.Subject, answer *verdictv1.LabelDecision) (client.Object, error) {
	writes := len(answer.GetSetLabels())+len(answer.GetRemoveLabels()) > 0
	if err := ask.Check(answer.GetDecision(), asked, writes); err != nil || !writes {
		return nil, err
	}
	if o == nil {
		return nil, fault.BadInput("the facts lack the %s %s of the request", asked.GetKind(), asked.GetName())
	}
	return object.Edit(o, func(fields object.Fields) error {
		for _, label := range answer.GetSetLabels() {
			if len(validation.IsQualifiedName(label.GetKey()))+len(validation.IsValidLabelValue(label.GetValue())) > 0 {
				return fault.BadAnswer("%q is not a valid label", label.GetKey()+"="+label.GetValue())
			}
			object.Make(fields, "metadata", "labels")[label.GetKey()] = label.GetValue()
		}
		for _, key := range answer.GetRemoveLabels() {
			delete(object.At(fields, "metadata", "labels"), key)
		}
		return nil
	})
}
