package hypershift

// The operators that write Azure credentials Secrets.
const (
	ControlPlaneOperator = "control-plane-operator"
	HyperShiftOperator   = "hypershift-operator"
)

// The names of those Secrets.
//
//nolint:gosec // They are names, not credentials.
const (
	DiskSecret          = "azure-disk-csi-config"
	FileSecret          = "azure-file-csi-config"
	IngressSecret       = "azure-ingress-credentials"
	ImageRegistrySecret = "azure-image-registry-credentials"
	NetworkSecret       = "cloud-network-config-controller-creds"
)

// OwnedSecrets has the Secrets of each operator.
var OwnedSecrets = map[string][]string{
	ControlPlaneOperator: {DiskSecret, FileSecret},
	HyperShiftOperator:   {IngressSecret, ImageRegistrySecret, NetworkSecret},
}
