package decisions

import (
	"context"
	"slices"

	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/operator-verdict/verdict/clients/secret"
	"github.com/operator-verdict/verdict/cmd/verdict/internal/fleet"
	verdictv1 "github.com/operator-verdict/verdict/gen/verdict/v1"
	"github.com/operator-verdict/verdict/internal/contract"
	"github.com/operator-verdict/verdict/internal/fault"
	"github.com/operator-verdict/verdict/internal/hypershift"
	"github.com/operator-verdict/verdict/internal/kinds"
	"github.com/operator-verdict/verdict/internal/object"
)

var secretDecision = Decision{
	Name:  "secret",
	About: []string{"HostedControlPlanes", "HostedClusters"},
	Jobs:  secretJobs,
	Reconciler: func(s Setup) Reconciler {
		return secret.Reconciler{
			Conn: s.Conn, WatchOnly: s.WatchOnly, Resync: s.Resync,
			Management: s.Clusters[fleet.Management], Namespace: s.Namespace, Component: secret.Component(s.Component),
		}
	},
	plan:    planSecrets,
	fetch:   fetchSecrets,
	fetches: []kinds.Kind{kinds.Secret},
}

// secretJobs has a job for each operator, with the one kind that the operator works from.
var secretJobs = []fleet.Job{{
	Component: string(secret.ControlPlaneOperator),
	Needs:     []fleet.Need{{Role: fleet.Management, Kind: &kinds.HostedControlPlane, PerGuest: true}},
}, {
	Component: string(secret.HyperShiftOperator),
	Needs:     []fleet.Need{{Role: fleet.Management, Kind: &kinds.HostedCluster}},
}}

func isOnAzure(hosted client.Object) bool {
	return stringAt(hosted, "spec", "platform", "type") == "Azure"
}

// fetchSecrets gets each Secret by name, and none of a cluster on another platform.
func fetchSecrets(ctx context.Context, in *Input, clusters *fleet.Clusters, scope fleet.Scope) error {
	if scope.Namespace != "" {
		ofOtherGuest := func(o client.Object) bool { return secret.Namespace(o) != scope.Namespace }
		in.byKind[kinds.HostedCluster.GroupKind] = slices.DeleteFunc(in.all(kinds.HostedCluster), ofOtherGuest)
	}
	management := clusters.Client(fleet.Management)
	secrets, err := kinds.Secret.In(management)
	if err != nil {
		return err
	}
	for _, job := range secretJobs {
		for _, hosted := range in.all(*job.Needs[0].Kind) {
			if !isOnAzure(hosted) {
				continue
			}
			for _, name := range secret.Component(job.Component).Secrets() {
				key := client.ObjectKey{Namespace: secret.Namespace(hosted), Name: name}
				found, err := secrets.Get(ctx, management, key)
				switch {
				case apierrors.IsForbidden(err):
					in.broken[kinds.Secret.GroupKind] = append(in.broken[kinds.Secret.GroupKind], unusable(key))
				case err != nil:
					return err
				case found != nil:
					in.add(found)
				}
			}
		}
	}
	return nil
}

func planSecrets(ctx context.Context, r *run) error {
	for _, job := range secretJobs {
		kind := *job.Needs[0].Kind
		claimants := map[string]int{}
		for _, hosted := range r.in.all(kind) {
			claimants[secret.Namespace(hosted)]++
		}
		for _, hosted := range r.in.all(kind) {
			if namespace := secret.Namespace(hosted); claimants[namespace] > 1 {
				err := fault.BadInput("another %s has the same control plane namespace, %s", kind.Kind, namespace)
				_ = r.report(object.Blame(hosted, err)) // It is always bad input.
				continue
			}
			component := secret.Component(job.Component)
			for _, name := range component.Secrets() {
				facts := secret.Facts{Component: component, Hosted: hosted, Name: name}
				if err := r.report(planSecret(ctx, r, facts)); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// planSecret makes the call itself, since a Change shows only the keys that differ and not all that were decided.
func planSecret(ctx context.Context, r *run, facts secret.Facts) error {
	key := client.ObjectKey{Namespace: secret.Namespace(facts.Hosted), Name: facts.Name}
	if r.in.isBroken(kinds.Secret, key) {
		r.notef("Secret %s is left undecided, as it could not be read", key)
		return nil
	}
	facts.Secret = r.in.get(kinds.Secret, key)
	request, err := secret.Request(facts)
	if err != nil {
		return err
	}
	var header metadata.MD
	response, err := verdictv1.NewSecretServiceClient(r.Conn).DecideSecret(ctx, request, grpc.Header(&header))
	if err != nil {
		renamed := fault.Rename(fault.Classify("verdict", err), hypershift.SecretFieldNames)
		return object.Blame(facts.Hosted, renamed)
	}
	change, err := secret.Apply(facts, request, response)
	if err != nil {
		return err
	}
	if ids := header.Get(contract.IDHeader); len(ids) > 0 {
		change.ID = ids[0]
	}
	row := Row{Change: change, OffAzure: !isOnAzure(facts.Hosted)}
	for _, entry := range response.GetSetKeys() {
		row.DecidedKeys = append(row.DecidedKeys, entry.GetKey())
	}
	r.add(row)
	return nil
}
