package plan

import (
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/operator-verdict/verdict/clients/secret"
	"github.com/operator-verdict/verdict/cmd/verdict/internal/fleet"
	"github.com/operator-verdict/verdict/internal/kinds"
)

// AddClusters reads, and only reads, what the decisions need from live clusters. It
// returns a note for each decision that it had to leave out.
func (in *Input) AddClusters(ctx context.Context, clusters *fleet.Clusters, scope fleet.Scope) (notes []string, err error) {
	in.init()
	namespace := scope.Namespace
	read := map[fleet.Need]bool{}
	for _, job := range fleet.Jobs() {
		found, leftOut, err := clusters.Check(ctx, job, scope)
		if err != nil {
			return nil, err
		}
		if leftOut != "" {
			notes = append(notes, fmt.Sprintf("%s is left out: %s", job.Name(), leftOut))
			continue
		}
		for _, need := range found {
			if read[need.Need] {
				continue
			}
			read[need.Need] = true
			objects, err := need.Served.ListPaged(ctx, clusters.Client(need.Role), need.ListOptions())
			if err != nil {
				return nil, fmt.Errorf("listing %ss: %w", need.Kind.Kind, err)
			}
			in.Add(objects...)
		}
	}
	if namespace != "" {
		hostedClusters := kinds.HostedCluster.GroupKind
		in.byKind[hostedClusters] = slices.DeleteFunc(in.byKind[hostedClusters], func(o client.Object) bool { return secret.Namespace(o) != namespace })
	}
	return notes, in.addSecrets(ctx, clusters.Client(fleet.Management))
}

// addSecrets gets each by name, and none of a cluster on another platform.
func (in *Input) addSecrets(ctx context.Context, management client.Client) error {
	secrets, err := kinds.Secret.In(management)
	if err != nil {
		return err
	}
	for _, c := range components {
		for _, hosted := range in.all(c.Kind) {
			if platform, _, _ := unstructured.NestedString(hosted.(*unstructured.Unstructured).Object, "spec", "platform", "type"); platform != "Azure" {
				continue
			}
			for _, name := range c.Secrets() {
				found, err := secrets.Get(ctx, management, client.ObjectKey{Namespace: secret.Namespace(hosted), Name: name})
				if apierrors.IsForbidden(err) {
					in.forbid(kinds.Secret, client.ObjectKey{Namespace: secret.Namespace(hosted), Name: name})
				} else if err != nil {
					return err
				} else if found != nil {
					in.Add(found)
				}
			}
		}
	}
	return nil
}

func (in *Input) forbid(kind kinds.Kind, name client.ObjectKey) {
	o := &unstructured.Unstructured{}
	o.SetNamespace(name.Namespace)
	o.SetName(name.Name)
	in.broken[kind.GroupKind] = append(in.broken[kind.GroupKind], o)
}
