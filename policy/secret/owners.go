package secret

import (
	"slices"

	verdictv1 "github.com/operator-verdict/verdict/gen/verdict/v1"
	"github.com/operator-verdict/verdict/internal/hypershift"
)

// knownSecret says what goes into a Secret.
type knownSecret struct {
	owner string
	// capability is set for a Secret that only self-managed clusters with that capability have.
	capability string
	clientID   func(*verdictv1.WorkloadIdentities) string
	// credentialsName and its field in the request are set for Secrets that hold cloud.conf.
	credentialsName  func(*verdictv1.ManagedIdentities) string
	credentialsField string
}

var secrets = map[string]knownSecret{
	hypershift.DiskSecret: {
		clientID:         (*verdictv1.WorkloadIdentities).GetDiskClientId,
		credentialsName:  (*verdictv1.ManagedIdentities).GetDiskCredentialsName,
		credentialsField: "disk_credentials_name",
	},
	hypershift.FileSecret: {
		clientID:         (*verdictv1.WorkloadIdentities).GetFileClientId,
		credentialsName:  (*verdictv1.ManagedIdentities).GetFileCredentialsName,
		credentialsField: "file_credentials_name",
	},
	hypershift.IngressSecret: {capability: "Ingress", clientID: (*verdictv1.WorkloadIdentities).GetIngressClientId},
	hypershift.ImageRegistrySecret: {
		capability: "ImageRegistry",
		clientID:   (*verdictv1.WorkloadIdentities).GetImageRegistryClientId,
	},
	hypershift.NetworkSecret: {clientID: (*verdictv1.WorkloadIdentities).GetNetworkClientId},
}

// findSecret returns one without an owner for a name that the rule does not know.
func findSecret(name string) knownSecret {
	known := secrets[name]
	for owner, names := range hypershift.OwnedSecrets {
		if slices.Contains(names, name) {
			known.owner = owner
		}
	}
	return known
}
