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
	"github.com/operator-verdict/verdict/internal/hypershift"
	"github.com/operator-verdict/verdict/internal/object"
)

// reasonUpToDate is the client's own, since only it can compare the values.
const reasonUpToDate = "UpToDate"

// Decide asks about one Secret.
func Decide(ctx context.Context, conn grpc.ClientConnInterface, facts Facts) (clients.Change, error) {
	return decide(ctx, conn, facts, nil)
}

// decide calls readSecret, if that is set, only once the answer says to write. So only the owner reads a Secret.
func decide(
	ctx context.Context, conn grpc.ClientConnInterface, facts Facts, readSecret func() (client.Object, error),
) (clients.Change, error) {
	request, err := Request(facts)
	if err != nil {
		return clients.Change{}, err
	}
	response := &verdictv1.DecideSecretResponse{}
	id, err := ask.Call(ctx, conn, request, response)
	if err != nil {
		return clients.Change{}, object.Blame(facts.Hosted, fault.Rename(err, hypershift.SecretFieldNames))
	}
	if readSecret != nil && response.GetDecision().GetAction() == verdictv1.Action_ACTION_APPLY {
		facts.Secret, err = readSecret()
		if err != nil {
			return clients.Change{}, err
		}
	}
	change, err := Apply(facts, request, response)
	change.ID = id
	return change, err
}

// Apply checks a response against its request, and returns what it does to the
// Secret. Where the values already match, the decision becomes NONE with the reason UpToDate.
func Apply(
	facts Facts, request *verdictv1.DecideSecretRequest, response *verdictv1.DecideSecretResponse,
) (clients.Change, error) {
	key := client.ObjectKey{Namespace: request.GetSecret().GetNamespace(), Name: request.GetSecret().GetName()}
	if err := check(key, request.GetComponent(), response); err != nil {
		return clients.Change{}, err
	}
	secret := emptySecret(key)
	var before client.Object
	if !object.Absent(facts.Secret) {
		secret = facts.Secret
		before = secret
	}
	if client.ObjectKeyFromObject(secret) != key {
		return clients.Change{}, fault.BadInput("the facts hold %s, not the Secret %s", object.Name(secret), key)
	}
	if response.GetDecision().GetAction() != verdictv1.Action_ACTION_APPLY {
		return clients.Change{Decision: response.GetDecision(), Policy: response.GetPolicy(), Before: before}, nil
	}

	change, err := ask.Change(response, secret, func(fields object.Fields) {
		setKeys(fields, response)
		linkToCluster(fields, facts.Hosted)
	})
	if err != nil {
		return clients.Change{}, err
	}
	change.Before = before
	if change.After == nil {
		change.Decision = proto.CloneOf(change.Decision)
		change.Decision.Action = verdictv1.Action_ACTION_NONE
		change.Decision.Reason = reasonUpToDate
		change.Decision.Message = "the " + response.GetOwner() + "'s keys already have their values"
	}
	return change, nil
}

func check(key client.ObjectKey, component string, response *verdictv1.DecideSecretResponse) error {
	writes := len(response.GetSetKeys())+len(response.GetRemoveKeys()) > 0
	subject := &verdictv1.Subject{Kind: "Secret", Namespace: key.Namespace, Name: key.Name}
	if err := ask.Check(response.GetDecision(), subject, writes); err != nil {
		return err
	}
	if owner := response.GetOwner(); writes && owner != component {
		return fault.BadAnswer("it has keys for the %s to write, and names %q as the owner", component, owner)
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

// setKeys also edits stringData, which a manifest can have, and which wins over data there.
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
