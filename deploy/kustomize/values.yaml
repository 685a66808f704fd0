# The chart's values for verdict.yaml. Run `make generate` after a change.
image: verdict
tls:
  source: secret
  secretName: verdict-tls
callers:
  tokenIssuer: https://kubernetes.default.svc.cluster.local
  allow:
    - system:serviceaccount:hypershift:operator=sidecar,secret
    - system:serviceaccount:clusters-*:control-plane-operator=sidecar,secret
    - system:serviceaccount:clusters-*:karpenter-operator=release
    - system:serviceaccount:clusters-*:hosted-cluster-config-operator=node
