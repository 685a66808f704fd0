package loop

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func TestAWriteThatKeepsBeingUndoneSlowsToOnceAnHourAndStaysThere(t *testing.T) {
	var m memory
	key := client.ObjectKey{Name: "n"}
	now := time.Now()
	var pauses []int
	for range 12 {
		state := m.load(key)
		state.now = func() time.Time { return now }
		pause := state.pause("Node/n", "label it")
		pauses = append(pauses, int(pause.Minutes()))
		now = now.Add(pause)
		state.countWrite("Node/n", "label it")
		m.store("node", key, state)
	}
	assert.Equal(t, []int{0, 0, 0, 1, 2, 4, 8, 16, 32, 60, 60, 60}, pauses)
	assert.Zero(t, m.load(key).pause("Node/n", "something else"), "a new answer is not delayed")
}
