package secret

import (
	"context"
	"encoding/base64"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/operator-verdict/verdict/clients"
	"github.com/operator-verdict/verdict/clients/internal/ask"
	verdictv1 "github.com/operator-verdict/verdict/gen/verdict/v1"
	"github.com/operator-verdict/verdict/internal/fault"
	"github.com/operator-verdict/verdict/internal/object"
)

// reasonUpToDate is the client's own, since only it can compare the values.
const reasonUpToDate = "UpToDate"

// Decide asks about one Secret.
func Decide(ctx context.Context, conn grpc.ClientConnInterface, facts Facts) (clients.Change, error) {
	return decide(ctx, conn, facts, nil)
}

// decide calls readLate, if there is one, for the Secret of an answer that says to write.
func decide(ctx context.Context, conn grpc.ClientConnInterface, facts Facts, readLate func() (client.Object, error)) (clients.Change, error) {
	request, err := Request(facts)
	if err != nil {
		return clients.Change{}, err
	}
	response := &verdictv1.DecideSecretResponse{}
	id, err := ask.Call(ctx, conn, request, response)
	if err != nil {
		return clients.Change{}, object.Blame(facts.Hosted, fault.Rename(err, fieldNames))
	}
	if readLate != nil && response.GetDecision().GetAction() == verdictv1.Action_ACTION_APPLY {
		if facts.Secret, err = readLate(); err != nil {
			return clients.Change{}, err
		}
	}
	change, err := Apply(facts, request, response)
	change.ID = id
	return change, err
}

// Apply checks a response against its request, and returns what it does to the
// Secret. Where the values already match, the decision becomes NONE with the reason UpToDate.
func Apply(facts Facts, request *verdictv1.DecideSecretRequest, response *verdictv1.DecideSecretResponse) (clients.Change, error) {
	key := client.ObjectKey{Namespace: request.GetSecret().GetNamespace(), Name: request.GetSecret().GetName()}
	if err := check(key, request, response); err != nil {
		return clients.Change{}, err
	}
	change := clients.Change{Decision: response.GetDecision(), Policy: response.GetPolicy()}
	secret := emptySecret(key)
	if !object.Absent(facts.Secret) {
		if client.ObjectKeyFromObject(facts.Secret) != key {
			return clients.Change{}, fault.BadInput("the facts hold %s, not the Secret %s", object.Name(facts.Secret), key)
		}
		change.Before, secret = facts.Secret, facts.Secret
	}
	if change.Decision.GetAction() != verdictv1.Action_ACTION_APPLY {
		return change, nil
	}

	var err error
	change.After, err = object.Edit(secret, func(fields object.Fields) error {
		setKeys(fields, response)
		tie(&unstructured.Unstructured{Object: fields}, facts.Hosted)
		return nil
	})
	if err != nil {
		return clients.Change{}, err
	}
	if change.After == nil {
		change.Decision = proto.CloneOf(change.Decision)
		change.Decision.Action, change.Decision.Reason = verdictv1.Action_ACTION_NONE, reasonUpToDate
		change.Decision.Message = "the " + response.GetOwner() + "'s keys already have their values"
	}
	return change, nil
}

func check(key client.ObjectKey, request *verdictv1.DecideSecretRequest, response *verdictv1.DecideSecretResponse) error {
	writes := len(response.GetSetKeys())+len(response.GetRemoveKeys()) > 0
	if err := ask.Check(response.GetDecision(), &verdictv1.Subject{Kind: "Secret", Namespace: key.Namespace, Name: key.Name}, writes); err != nil {
		return err
	}
	if writes && response.GetOwner() != request.GetComponent() {
		return fault.BadAnswer("it has keys for the %s to write, and names %q as the owner", request.GetComponent(), response.GetOwner())
	}
	for _, entry := range response.GetSetKeys() {
		if len(validation.IsConfigMapKey(entry.GetKey())) > 0 {
			return fault.BadAnswer("%q is not a valid key", entry.GetKey())
		}
	}
	return nil
}

func emptySecret(key client.ObjectKey) client.Object {
	return &unstructured.Unstructured{Object: object.Fields{
		"apiVersion": "v1", "kind": "Secret", "type": "Opaque",
		"metadata": object.Fields{"namespace": key.Namespace, "name": key.Name},
	}}
}

// setKeys minds stringData too. A manifest can have it, and there it wins over data.
func setKeys(secret object.Fields, response *verdictv1.DecideSecretResponse) {
	plain := object.At(secret, "stringData")
	for _, entry := range response.GetSetKeys() {
		if plain[entry.GetKey()] != entry.GetValue() {
			delete(plain, entry.GetKey())
			object.Make(secret, "data")[entry.GetKey()] = base64.StdEncoding.EncodeToString([]byte(entry.GetValue()))
		}
	}
	for _, key := range response.GetRemoveKeys() {
		delete(plain, key)
		delete(object.At(secret, "data"), key)
	}
}
