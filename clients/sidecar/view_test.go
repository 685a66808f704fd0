package sidecar_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/operator-verdict/verdict/clients/sidecar"
	"github.com/operator-verdict/verdict/internal/testutil/testcases"
)

func TestAPodIsForWindowsIfItCanRunNowhereElse(t *testing.T) {
	term := func(operator, values string) string {
		return "{matchExpressions: [{key: kubernetes.io/os, operator: " + operator + ", values: [" + values + "]}]},"
	}
	affinity := func(terms string) string {
		return "affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: " +
			"{nodeSelectorTerms: [" + terms + "]}}}"
	}
	for spec, want := range map[string]bool{
		"os: {name: windows}":                                          true,
		"os: {name: linux}":                                            false,
		"nodeSelector: {kubernetes.io/os: windows}":                    true,
		"nodeSelector: {kubernetes.io/os: linux}":                      false,
		"nodeSelector: {beta.kubernetes.io/os: windows}":               true,
		"nodeSelector: {node.kubernetes.io/windows-build: 10.0.20348}": true,
		"securityContext: {windowsOptions: {hostProcess: true}}":       true,
		affinity(term("In", "windows")):                                true,
		affinity(term("NotIn", "linux")):                               true,
		affinity(term("NotIn", "windows")):                             false,
		affinity(term("In", "windows, linux")):                         false,
		affinity(term("In", "windows") + term("In", "linux")):          false,
	} {
		pod := testcases.Object(t, "{apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {"+spec+"}}")
		request, err := sidecar.Request(pod, factsFor("1.33"))
		require.NoError(t, err)
		assert.Equal(t, want, request.GetWorkload().GetWindows(), spec)
	}
}
