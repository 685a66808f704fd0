# Required: the image, with its tag or digest, where you pushed what `make image` built.
image: ""
# The names of the Secrets to pull it with.
imagePullSecrets: []

tls:
  # Required: where the serving certificate comes from: certManager, openshift or secret.
  source: ""
  # For certManager: the issuer, such as {kind: ClusterIssuer, name: internal-ca}.
  issuerRef: {}
  # For secret: a Secret with tls.crt and tls.key, and with ca.crt if operate is enabled.
  secretName: ""

# Callers prove themselves with a token, a certificate or either. One is required.
callers:
  # This cluster's token issuer, from `kubectl get --raw /.well-known/openid-configuration`.
  tokenIssuer: ""
  # The audience that callers project their tokens for.
  tokenAudience: verdict
  # A ConfigMap whose ca.crt has the CAs of the callers' certificates.
  clientCAConfigMap: ""
  # Required: who may use which decisions, such as
  #   - system:serviceaccount:clusters-*:control-plane-operator=sidecar,secret
  #   - cert:gardenlet=shoot
  allow: []

# The text of the policy file: --set-file policy=policy.yaml. It is text because Helm
# would read an unquoted 1.30 as 1.3. The chart raises its serial on each upgrade.
policy: |
  apiVersion: verdict/v1
  kind: Policy

# With autoscaling, the least number.
replicas: 3
autoscaling:
  enabled: false
  maxReplicas: 6
  # Of the CPU request.
  targetCPUPercent: 70
resources:
  requests: {cpu: 100m, memory: 64Mi}
  limits: {memory: 512Mi}
# More flags for `verdict serve`, such as --decision-log=-.
extraArgs: []

# These apply to the pods of operate too.
env: []
nodeSelector: {}
tolerations: []
priorityClassName: ""

networkPolicy:
  enabled: true
  # Who can reach the gRPC port, as NetworkPolicy peers. The default is every pod in the cluster.
  callersFrom:
    - namespaceSelector: {}
  # Who can reach the metrics ports.
  metricsFrom:
    - namespaceSelector: {}

monitoring:
  # A ServiceMonitor, for the Prometheus operator.
  serviceMonitor: false
  # A PrometheusRule with monitoring/alerts.yaml.
  alerts: false
  # A ConfigMap with monitoring/dashboard.json, for Grafana's sidecar.
  dashboard: false
  # Labels on those three, for their readers to select them by.
  labels: {}

# `verdict operate`, asking this release's servers. It needs callers.tokenIssuer.
operate:
  enabled: false
  # The decisions to write: release, node, shoot, secret. The rest are only watched,
  # and RBAC has write verbs for these only.
  apply: []
  # The guest cluster's namespace. If set, RBAC for Secrets, Machines and control planes is limited to it.
  controlPlaneNamespace: ""
  # Secrets with a kubeconfig under the key "kubeconfig", for clusters other than this one.
  guestKubeconfigSecret: ""
  gardenKubeconfigSecret: ""
  # Allows applying node or release without a guest kubeconfig, to this cluster's own objects.
  guestIsThisCluster: false
  resources:
    requests: {cpu: 50m, memory: 128Mi}
  # More flags for `verdict operate`, such as --seed=eu-1.
  extraArgs: []
