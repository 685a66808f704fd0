package object_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/operator-verdict/verdict/internal/object"
)

func TestAValueOfTheWrongTypeIsNamedByItsFieldAndKey(t *testing.T) {
	type view struct {
		Spec struct {
			Version string            `json:"version"`
			Names   []string          `json:"names"`
			Labels  map[string]string `json:"labels"`
			At      object.Time       `json:"at"`
		} `json:"spec"`
	}
	for spec, want := range map[string]string{
		`{"version": 1.3}`: "spec.version: is a number, not a string; write it in quotes",
		`{"names": [1]}`:   "spec.names: is a number, not a string; write it in quotes",
		`{"labels": []}`:   "spec.labels: must be a mapping",
		`{"at": 5}`:        "spec.at: is not a time; write it like 2026-01-01T03:30:00Z",
		`{"labels": {"a": "b", "example.com/x": true}}`: "spec.labels[example.com/x]: " +
			"is a bool, not a string; write it in quotes",
		`{"labels": {"a": {"b": "c"}}}`: "spec.labels[a]: must be a string",
	} {
		var fields object.Fields
		require.NoError(t, json.Unmarshal([]byte(`{"spec": `+spec+`}`), &fields))
		_, err := object.ReadFields[view](fields)
		assert.EqualError(t, err, want)
	}
}
