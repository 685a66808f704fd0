package secret

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	verdictv1 "github.com/operator-verdict/verdict/gen/verdict/v1"
	"github.com/operator-verdict/verdict/internal/fault"
)

// FuzzVnetID holds the reader to the id's grammar, written a second way.
func FuzzVnetID(f *testing.F) {
	const good = "/subscriptions/s/resourceGroups/g/providers/p/virtualNetworks/n"
	for _, seed := range []string{
		good, good + "/", good + "//", good + "/subnets/a", good[1:], "", "/",
		"/subscriptions//resourceGroups/g/providers/p/virtualNetworks/n",
	} {
		f.Add(seed)
	}
	grammar := regexp.MustCompile(`^/([A-Za-z]+)/[^/]+/([A-Za-z]+)/([^/]+)/([A-Za-z]+)/[^/]+/([A-Za-z]+)/([^/]+)/?$`)
	f.Fuzz(func(t *testing.T, id string) {
		m := grammar.FindStringSubmatch(id)
		valid := m != nil && strings.EqualFold(strings.Join([]string{m[1], m[2], m[4], m[5]}, " "),
			"subscriptions resourceGroups providers virtualNetworks")
		group, name, ok := parseVnetID(id)
		require.Equal(t, valid, ok)
		if ok {
			require.Equal(t, []string{m[3], m[6]}, []string{group, name})
		}
	})
}

func TestCloudConfOnAROHCPNamesTheCertificateAndNoWorkloadIdentity(t *testing.T) {
	var v fault.Violations
	az := readAzure(&verdictv1.Azure{
		VnetId:             "/subscriptions/s/resourceGroups/g/providers/p/virtualNetworks/n",
		AuthenticationType: "ManagedIdentities",
		ManagedIdentities:  &verdictv1.ManagedIdentities{FileCredentialsName: "file-cert"},
		WorkloadIdentities: &verdictv1.WorkloadIdentities{FileClientId: "left-over"},
	}, &v)
	text := cloudConf(az, secrets["azure-file-csi-config"], &v)
	require.NoError(t, v.Err())
	assert.True(t, json.Valid([]byte(text)))
	for _, line := range []string{
		`"aadMSIDataPlaneIdentityPath": "/mnt/certs/file-cert"`,
		`"aadClientId": ""`,
		`"aadFederatedTokenFile": ""`,
		`"useFederatedWorkloadIdentityExtension": false`,
	} {
		assert.Contains(t, text, line)
	}
}
