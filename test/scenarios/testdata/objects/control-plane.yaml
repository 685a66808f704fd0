apiVersion: hypershift.openshift.io/v1beta1
kind: HostedControlPlane
spec:
  releaseImage: registry.example/release:4.21.5
  infraID: oak-91c3
  issuerURL: https://issuer.example/oak
  dns: {baseDomain: oak.example}
  etcd: {managementType: Managed, managed: {storage: {type: PersistentVolume}}}
  networking: {networkType: OVNKubernetes}
  platform: {type: AWS}
  pullSecret: {name: pull}
  sshKey: {name: ssh}
  services:
    - {service: APIServer, servicePublishingStrategy: {type: Route}}
    - {service: Ignition, servicePublishingStrategy: {type: Route}}
    - {service: Konnectivity, servicePublishingStrategy: {type: Route}}
    - {service: OAuthServer, servicePublishingStrategy: {type: Route}}
