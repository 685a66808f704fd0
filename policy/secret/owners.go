package secret

import verdictv1 "github.com/operator-verdict/verdict/gen/verdict/v1"

const (
	controlPlaneOperator = "control-plane-operator"
	hypershiftOperator   = "hypershift-operator"
)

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
	"azure-disk-csi-config": {
		owner:           controlPlaneOperator,
		clientID:        (*verdictv1.WorkloadIdentities).GetDiskClientId,
		credentialsName: (*verdictv1.ManagedIdentities).GetDiskCredentialsName, credentialsField: "disk_credentials_name",
	},
	"azure-file-csi-config": {
		owner:           controlPlaneOperator,
		clientID:        (*verdictv1.WorkloadIdentities).GetFileClientId,
		credentialsName: (*verdictv1.ManagedIdentities).GetFileCredentialsName, credentialsField: "file_credentials_name",
	},
	"azure-ingress-credentials": {
		owner: hypershiftOperator, capability: "Ingress",
		clientID: (*verdictv1.WorkloadIdentities).GetIngressClientId,
	},
	"azure-image-registry-credentials": {
		owner: hypershiftOperator, capability: "ImageRegistry",
		clientID: (*verdictv1.WorkloadIdentities).GetImageRegistryClientId,
	},
	"cloud-network-config-controller-creds": {
		owner:    hypershiftOperator,
		clientID: (*verdictv1.WorkloadIdentities).GetNetworkClientId,
	},
}
