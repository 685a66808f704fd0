package plan

import (
	"context"

	"google.golang.org/grpc"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/operator-verdict/verdict/clients/secret"
	verdictv1 "github.com/operator-verdict/verdict/gen/verdict/v1"
	"github.com/operator-verdict/verdict/internal/fault"
	"github.com/operator-verdict/verdict/internal/kinds"
	"github.com/operator-verdict/verdict/internal/object"
)

// components says for whom plan speaks when it reads a kind.
var components = []struct {
	kinds.Kind
	secret.Component
}{
	{kinds.HostedControlPlane, secret.ControlPlaneOperator},
	{kinds.HostedCluster, secret.HyperShiftOperator},
}

func (r *run) secrets(ctx context.Context) error {
	for _, c := range components {
		claimants := map[string]int{}
		for _, hosted := range r.in.all(c.Kind) {
			claimants[secret.Namespace(hosted)]++
		}
		for _, hosted := range r.in.all(c.Kind) {
			err := object.Blame(hosted, fault.BadInput("another %s has the same control plane namespace, %s", c.Kind.Kind, secret.Namespace(hosted)))
			if claimants[secret.Namespace(hosted)] == 1 {
				err = r.secretsOf(ctx, hosted, c.Component)
			}
			if err := r.report(err); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *run) secretsOf(ctx context.Context, hosted client.Object, component secret.Component) error {
	for _, name := range component.Secrets() {
		key := client.ObjectKey{Namespace: secret.Namespace(hosted), Name: name}
		if r.in.isBroken(kinds.Secret, key) {
			r.notef("Secret %s is left undecided, as it could not be read", key)
			continue
		}
		conn := &keyNoter{ClientConnInterface: r.Conn}
		change, err := secret.Decide(ctx, conn, secret.Facts{Component: component, Hosted: hosted, Name: name, Secret: r.in.get(kinds.Secret, key)})
		if err == nil {
			r.plan.Rows = append(r.plan.Rows, Row{Name: "secret", Change: change, decidedKeys: conn.keys})
		} else if err := r.report(err); err != nil {
			return err
		}
	}
	return nil
}

// keyNoter notes the keys that an answer sets. A Change shows only those that differ.
type keyNoter struct {
	grpc.ClientConnInterface
	keys []string
}

func (n *keyNoter) Invoke(ctx context.Context, method string, args, reply any, opts ...grpc.CallOption) error {
	err := n.ClientConnInterface.Invoke(ctx, method, args, reply, opts...)
	for _, entry := range reply.(*verdictv1.DecideSecretResponse).GetSetKeys() {
		n.keys = append(n.keys, entry.GetKey())
	}
	return err
}
