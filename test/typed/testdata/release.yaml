apiVersion: hypershift.openshift.io/v1beta1
kind: HostedControlPlane
metadata:
  name: oak
  namespace: clusters-oak
  labels: {stage: canary}
  annotations: {hypershift.openshift.io/skip-release-image-validation: ""}
spec:
  channel: stable-4.22
  platform: {type: AWS}
  networking: {networkType: OVNKubernetes}
status:
  versionStatus:
    desired: {version: 4.22.1, image: "registry.example/release:4.22.1"}
    history:
      - {state: Partial, version: 4.22.1, image: "registry.example/release:4.22.1", startedTime: "2026-03-02T09:00:00Z", completionTime: null}
      - {state: Completed, version: 4.21.5, image: "registry.example/release:4.21.5", completionTime: "2026-01-12T12:30:00+02:00"}
---
apiVersion: karpenter.hypershift.openshift.io/v1
kind: OpenshiftEC2NodeClass
metadata: {name: default}
status:
  version: 4.21.2
  releaseImage: registry.example/release:4.21.2
  conditions:
    - {type: VersionResolved, status: "True", reason: VersionNotSpecified}
    - {type: SupportedVersionSkew, status: "True", reason: VersionNotSpecified}
