package scenarios

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/operator-verdict/verdict/test/internal/harness"
)

// BenchmarkNodeRefToLabel times from sending the write that sets a Machine's nodeRef until
// a watch shows the label on its Node. Of 1,000 nodes in ten pools, each is linked in turn.
//
//	go -C test test ./scenarios -run '^$' -bench NodeRefToLabel -benchtime 1x
func BenchmarkNodeRefToLabel(b *testing.B) {
	var took []time.Duration
	for b.Loop() {
		took = append(took, linkEveryNode(newScenario(b))...)
	}
	slices.Sort(took)
	b.ReportMetric(0, "ns/op") // It is mostly the setting up.
	b.ReportMetric(took[len(took)/2].Seconds()*1000, "p50-ms")
	b.ReportMetric(took[len(took)*99/100].Seconds()*1000, "p99-ms")
}

func linkEveryNode(s *scenario) []time.Duration {
	const nodeCount = 1000
	const poolCount = 10
	for pool := range poolCount {
		s.machineSet(s.namespace, fmt.Sprint("pool-", pool))
	}
	nodes := make([]object, nodeCount)
	machines := make([]object, nodeCount)
	for i := range nodeCount {
		name := fmt.Sprint("node-", i)
		nodes[i] = s.node(name)
		machines[i] = s.machine(s.namespace, fmt.Sprint("pool-", i%poolCount), name)
	}
	conn := s.connect()
	s.runConfigOperator(conn, 0)
	s.await("a first pass over every node", func() bool { return len(conn.askedAbout(0)) == nodeCount })
	labelled, err := s.guest.Watch(s.Context(), &corev1.NodeList{},
		client.MatchingLabels{scenarioLabel: s.id, syncerKey: "true"},
		&client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: nodes[nodeCount-1].created.GetResourceVersion()}})
	require.NoError(s, err)
	defer labelled.Stop()

	took := make([]time.Duration, nodeCount)
	for i, machine := range machines {
		start := time.Now()
		link(machine, nodes[i])
		select {
		case event := <-labelled.ResultChan():
			took[i] = time.Since(start)
			require.Equal(s, watch.Added, event.Type)
			require.Equal(s, nodes[i].name(), event.Object.(*corev1.Node).Name)
		case <-time.After(harness.Patience):
			s.Fatalf("%s got no label", nodes[i].name())
		}
	}
	return took
}
