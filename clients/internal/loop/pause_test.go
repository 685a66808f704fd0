package loop

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func TestAWriteThatKeepsBeingUndoneSlowsToOnceAnHourAndStaysThere(t *testing.T) {
	var m memory
	key, now := client.ObjectKey{Name: "n"}, time.Now()
	var pauses []int
	for range 12 {
		state := m.recall(key)
		state.now = func() time.Time { return now }
		pause := state.pause("Node/n", "label it")
		pauses, now = append(pauses, int(pause.Minutes())), now.Add(pause)
		state.wrote("Node/n", "label it")
		m.keep("node", key, state)
	}
	assert.Equal(t, []int{0, 0, 0, 1, 2, 4, 8, 16, 32, 60, 60, 60}, pauses)
	assert.Zero(t, m.recall(key).pause("Node/n", "something else"), "a new answer is not held up")
}
