// Package production_test runs `verdict serve` as real processes through what happens
// to it in production: rollouts, crashes, rotations and shutdown.
package production_test

import (
	"context"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/operator-verdict/verdict/clients"
	"github.com/operator-verdict/verdict/clients/node"
	"github.com/operator-verdict/verdict/internal/object"
	"github.com/operator-verdict/verdict/test/internal/harness"
)

const (
	workers = 4
	// pace keeps a load to 400 calls a second, which leaves the other tests some CPU.
	pace = 10 * time.Millisecond
	poll = 20 * time.Millisecond
)

func dial(t *testing.T, target string, options ...clients.Option) *clients.Conn {
	t.Helper()
	conn, err := clients.Dial(target, append([]clients.Option{clients.WithTimeout(harness.Patience)}, options...)...)
	require.NoError(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	return conn
}

// reconcile takes the node reconciler's steps up to the write, for a new node of a
// replace pool. A wrong answer is an error too.
func reconcile(ctx context.Context, conn grpc.ClientConnInterface, name string) error {
	const namespace = "clusters-demo"
	const label = "hypershift.openshift.io/nodepool-globalps-enabled"
	pool := object.Fields{"pool": "workers"}
	capi := func(kind, part string, fields object.Fields) []client.Object {
		return []client.Object{&unstructured.Unstructured{Object: object.Fields{
			"apiVersion": "cluster.x-k8s.io/v1beta2", "kind": kind, part: fields,
			"metadata": object.Fields{"namespace": namespace, "name": "workers", "labels": pool},
		}}}
	}
	changes, err := node.Decide(ctx, conn, node.Facts{
		Namespace:   namespace,
		Nodes:       []client.Object{&corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}}},
		Machines:    capi("Machine", "status", object.Fields{"nodeRef": object.Fields{"name": name}}),
		MachineSets: capi("MachineSet", "spec", object.Fields{"selector": object.Fields{"matchLabels": pool}}),
	})
	if err != nil {
		return err
	}
	if len(changes) != 1 ||
		changes[0].Decision.GetReason() != "ReplacePool" ||
		changes[0].After.GetLabels()[label] != "true" {
		return fmt.Errorf("a wrong answer for %s: %+v", name, changes)
	}
	return nil
}

// load reconciles on several goroutines until it is stopped.
type load struct {
	// stop lets the calls that are under way finish.
	stop func()

	mu    sync.Mutex
	tally tally
}

type tally struct {
	calls    int
	failures []error
	// streak is the calls that have succeeded since lastFailure.
	streak      int
	lastFailure time.Time
}

func startLoad(t *testing.T, conn grpc.ClientConnInterface) *load {
	t.Helper()
	running, cancel := context.WithCancel(t.Context())
	var group sync.WaitGroup
	l := &load{stop: func() { cancel(); group.Wait() }}
	for worker := range workers {
		group.Go(func() {
			for i := 0; running.Err() == nil; i++ {
				l.record(reconcile(t.Context(), conn, fmt.Sprintf("node-%d-%d", worker, i)))
				time.Sleep(pace)
			}
		})
	}
	t.Cleanup(l.stop)
	l.awaitMore(t)
	return l
}

func (l *load) record(err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.tally.calls++
	l.tally.streak++
	if err != nil {
		l.tally.failures = append(l.tally.failures, err)
		l.tally.streak = 0
		l.tally.lastFailure = time.Now()
	}
}

func (l *load) soFar() tally {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.tally
}

// awaitMore puts some traffic between two steps of a test.
func (l *load) awaitMore(t *testing.T) {
	t.Helper()
	before := l.soFar().calls
	enough := func() bool { return l.soFar().calls >= before+100 }
	require.Eventually(t, enough, harness.Patience, poll, "waiting for calls")
}

func (l *load) requireNoFailure(t *testing.T) {
	t.Helper()
	l.awaitMore(t)
	l.stop()
	end := l.soFar()
	t.Logf("%d calls, %d failed", end.calls, len(end.failures))
	for _, err := range end.failures {
		require.NoError(t, err)
	}
}
