package scenarios

import (
	"context"
	"fmt"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/cluster"

	"github.com/operator-verdict/verdict/clients/node"
	verdictv1 "github.com/operator-verdict/verdict/gen/verdict/v1"
)

// countingCluster counts the objects that are listed from its cache.
type countingCluster struct {
	cluster.Cluster
	listed *atomic.Int64
}

func (c countingCluster) GetCache() cache.Cache { return countingCache{c.Cluster.GetCache(), c.listed} }

type countingCache struct {
	cache.Cache
	listed *atomic.Int64
}

func (c countingCache) List(ctx context.Context, list client.ObjectList, options ...client.ListOption) error {
	err := c.Cache.List(ctx, list, options...)
	c.listed.Add(int64(meta.LenList(list)))
	return err
}

func TestNodeWorkIsLinearWhenSetsShareALabel(t *testing.T) {
	t.Parallel()
	const pools = 30
	for name, selector := range map[string]string{
		"in matchLabels": "{matchLabels: {arch: arm, role: worker, pool: p%d}}",
		"beside an expression": "{matchLabels: {role: worker}, " +
			"matchExpressions: [{key: pool, operator: In, values: [p%d, retired]}]}",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newScenario(t)
			var sets, nodes []object
			for i := range pools {
				name := fmt.Sprint("p", i)
				sets = append(sets, s.create(s.management, "machine-set", s.namespace, name,
					s.clusterAPIVersion(), inPlace, fmt.Sprintf("spec: {selector: "+selector+"}", i)))
				nodes = append(nodes, s.node(name))
				machine := s.machine(s.namespace, name, name)
				machine.patch("metadata: {labels: {arch: arm, role: worker}}")
				link(machine, nodes[i])
			}
			conn := s.connect()
			mgr := s.manager(s.user(s.management, "config-operator-management"), s.served...)
			counting := countingCluster{mgr, &atomic.Int64{}}
			reconciler := node.Reconciler{
				Conn: conn, Namespace: s.namespace, Resync: never,
				Management: counting, Guest: s.addCluster(mgr, s.user(s.guest, "config-operator-guest")),
			}
			require.NoError(t, reconciler.SetupWithManager(mgr))
			s.start(mgr)
			for i := range pools {
				conn.awaitReason(0, fmt.Sprint("p", i), "InPlacePool")
			}
			conn.settle(nodes[0], "p0")

			sets[7].patch("metadata: {annotations: null}")
			nodes[7].await(syncerLabel, "true")

			for _, c := range conn.since(0) {
				assert.Len(t, c.request.(*verdictv1.DecideNodeLabelsRequest).GetMachineSets(), 1)
			}
			// A pass lists one Machine and one set, and a node has at most a pass for each of its three objects.
			assert.LessOrEqual(t, counting.listed.Load(), int64(2*3*pools+20))
		})
	}
}

func TestNodeIsNotDecidedByTheMachineOfAnEarlierNode(t *testing.T) {
	t.Parallel()
	s := scenarioOn(t, managementServer, guestServer) // Only v1beta1 has a uid in its nodeRef.
	s.machineSet(s.namespace, "workers")
	s.machineSet(s.namespace, "metal", inPlace)
	alder := s.node("alder")
	birch := s.node("birch")
	oldAlder := s.machine(s.namespace, "metal", "old-alder")
	oldBirch := s.machine(s.namespace, "metal", "old-birch")
	oldBirch.patch("spec: {providerID: 'aws:///i-old'}")
	link(oldAlder, alder)
	link(oldBirch, birch)
	link(s.machine(s.namespace, "workers", "new-alder"), alder)
	link(s.machine(s.namespace, "workers", "new-birch"), birch)
	conn := s.connect()
	s.runConfigOperator(conn, never)
	conn.awaitReason(0, "alder", "InPlacePool")
	conn.awaitReason(0, "birch", "InPlacePool")
	conn.settle(alder, "alder")
	conn.settle(birch, "birch")

	oldAlder.patch("status: {nodeRef: {uid: earlier}}")
	birch.patch("spec: {providerID: 'aws:///i-new'}")

	alder.await(syncerLabel, "true")
	birch.await(syncerLabel, "true")
}
