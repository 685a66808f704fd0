shared:
  - &native {minters: [{placement: PLACEMENT_NATIVE_SIDECAR}]}
  - &container {minters: [{placement: PLACEMENT_CONTAINER, startupProbe: null}]}
  - &dir /var/run/secrets/openshift/serviceaccount
base:
  workload: {kind: Deployment, namespace: ns, name: app, containers: [{name: app}], volumes: [kubeconfig]}
  kubeVersion: v1.33.2
  platform: AWS
  image: cpo:1
  serviceAccount: {namespace: kube-system, name: sa}
cases:
  - name: gives a current cluster a native sidecar that holds the pod back until the token exists
    outcome: APPLY NativeSidecarSupported
    want:
      minters:
        - name: cloud-token-minter
          placement: PLACEMENT_NATIVE_SIDECAR
          image: cpo:1
          command: [/usr/bin/control-plane-operator, token-minter]
          args:
            - --token-audience=openshift
            - --service-account-namespace=kube-system
            - --service-account-name=sa
            - --token-file=/var/run/secrets/openshift/serviceaccount/token
            - --kubeconfig=/etc/kubernetes/kubeconfig
          volumeMounts: [{name: cloud-token, mountPath: *dir}, {name: kubeconfig, mountPath: /etc/kubernetes}]
          startupProbe: {command: [test, -f, /var/run/secrets/openshift/serviceaccount/token], periodSeconds: 1, failureThreshold: 30}
          requests: [{key: cpu, value: 10m}, {key: memory, value: 30Mi}]
          imagePullPolicy: IfNotPresent
          terminationMessagePolicy: null
          tokenVolume: {name: cloud-token, container: app, mountPath: *dir}
  - {name: answers without a workload, change: {workload: null}, outcome: APPLY NativeSidecarSupported, want: *native}
  - {name: counts a release candidate of 1.29 as 1.29, change: {kubeVersion: v1.29.0-rc.1}, outcome: APPLY NativeSidecarSupported, want: *native}
  - {name: reads the minor of a managed cluster, change: {kubeVersion: 1.30+}, outcome: APPLY NativeSidecarSupported, want: *native}
  - {name: compares minors as numbers, change: {kubeVersion: "1.9"}, outcome: APPLY APIServerTooOld, want: *container}
  - {name: takes a higher major for newer, change: {kubeVersion: "2.0"}, outcome: APPLY NativeSidecarSupported, want: *native}
  - {name: keeps 1.28 to a container, change: {kubeVersion: v1.28.99}, outcome: APPLY APIServerTooOld, want: *container}
  - {name: trusts the gate on 1.28, change: {kubeVersion: "1.28", sidecarGate: FEATURE_GATE_ON}, outcome: APPLY NativeSidecarSupported, want: *native}
  - {name: does not trust the gate on 1.27, change: {kubeVersion: "1.27", sidecarGate: FEATURE_GATE_ON}, outcome: APPLY APIServerTooOld, want: *container}
  - {name: obeys a gate that is off, change: {sidecarGate: FEATURE_GATE_OFF}, outcome: APPLY FeatureGateOff, want: *container}
  - {name: minds the oldest kubelet, change: {kubeletVersions: [v1.33.0, v1.28.9]}, outcome: APPLY KubeletTooOld, want: *container}
  - {name: lets the request force a container, change: {mode: SIDECAR_MODE_CONTAINER}, outcome: APPLY ModeForced, want: *container}
  - name: lets the request force a native sidecar over the policy and the version
    settings: {mode: container}
    change: {mode: SIDECAR_MODE_NATIVE, kubeVersion: "1.25"}
    outcome: APPLY ModeForced
    want: *native
  - {name: obeys a policy that requires a container, settings: {mode: container}, outcome: APPLY PolicyRequiresContainer, want: *container}
  - name: lets no gate undercut a raised minimum
    settings: {minimumVersion: "1.31"}
    change: {kubeVersion: "1.30", sidecarGate: FEATURE_GATE_ON}
    outcome: APPLY APIServerTooOld
    want: *container
  - name: takes the probe and the requests from the policy
    settings: {probe: {periodSeconds: 2}, requests: {controlPlane: {memory: 1024Mi}}}
    outcome: APPLY NativeSidecarSupported
    want: {minters: [{startupProbe: {periodSeconds: 2, failureThreshold: 30}, requests: [{value: 10m}, {value: 1Gi}]}]}
  - name: runs a one-shot minter as an init container whatever is forced, and fetches its kubeconfig from a Secret
    change: {oneShot: true, mode: SIDECAR_MODE_CONTAINER, kubeconfigSecret: guest, workload: {volumes: null}}
    outcome: APPLY OneShot
    want:
      minters:
        - placement: PLACEMENT_INIT_CONTAINER
          startupProbe: null
          volumeMounts: [{name: cloud-token}]
          args:
            - --token-audience=openshift
            - --service-account-namespace=kube-system
            - --service-account-name=sa
            - --token-file=/var/run/secrets/openshift/serviceaccount/token
            - --oneshot
            - --kubeconfig-secret-namespace=ns
            - --kubeconfig-secret-name=guest
  - name: puts the cloud minter first in whatever order the tokens are asked for
    change: {tokens: [TOKEN_APISERVER, TOKEN_CLOUD], issuerUrl: "https://issuer.example"}
    outcome: APPLY NativeSidecarSupported
    want:
      minters:
        - {name: cloud-token-minter}
        - {name: apiserver-token-minter, tokenVolume: {name: apiserver-token, mountPath: /var/run/secrets/kubernetes.io/serviceaccount}}
  - {name: gives ARO HCP no cloud token, change: {platform: AROHCP}, outcome: NONE NoTokenNeeded, want: {minters: null}}
  - {name: takes a platform that it has not heard of, change: {platform: Nimbus}, outcome: NONE NoTokenNeeded, want: {minters: null}}
  - name: takes the cloud platforms from the policy
    settings: {cloudPlatforms: [KubeVirt]}
    change: {platform: KubeVirt}
    outcome: APPLY NativeSidecarSupported
    want: *native
  - name: goes before the first init container that reads the token
    change: {workload: {initContainers: [{name: fetch}, {name: migrate, volumeMounts: [{name: cloud-token, mountPath: /t}]}]}}
    outcome: APPLY NativeSidecarSupported
    want: {minters: [{beforeInitContainer: migrate}]}
  - name: follows the conventions of the CSI controllers
    change: {profile: SIDECAR_PROFILE_CSI, workload: {volumes: [bound-sa-token, hosted-kubeconfig]}}
    outcome: APPLY NativeSidecarSupported
    want:
      minters:
        - name: token-minter
          args:
            - --service-account-namespace=kube-system
            - --service-account-name=sa
            - --token-audience=openshift
            - --token-file=/var/run/secrets/openshift/serviceaccount/token
            - --kubeconfig=/etc/hosted-kubernetes/kubeconfig
          volumeMounts: [{name: bound-sa-token, mountPath: *dir}, {name: hosted-kubeconfig, mountPath: /etc/hosted-kubernetes, readOnly: true}]
          requests: [{value: 10m}, {value: 10Mi}]
          terminationMessagePolicy: FallbackToLogsOnError
          tokenVolume: null
  - name: rejects a container that would keep a CronJob running
    change: {kubeVersion: "1.27", workload: {kind: CronJob}}
    outcome: REJECT JobWouldNeverFinish
    want: {minters: null}
  - {name: rejects it also when the policy is the cause, settings: {mode: container}, change: {workload: {kind: Job}}, outcome: REJECT JobWouldNeverFinish}
  - {name: gives a Job the container that it forces, change: {mode: SIDECAR_MODE_CONTAINER, workload: {kind: Job}}, outcome: APPLY ModeForced, want: *container}
  - {name: rejects a mount without its volume, change: {kubeconfigVolume: admin}, outcome: REJECT VolumeMissing, want: {minters: null}}
  - {name: rejects a CSI pod that lacks its volumes, change: {profile: SIDECAR_PROFILE_CSI}, outcome: REJECT VolumeMissing}
  - name: rejects a pod that has another volume at the token's path, however that is spelt
    change: {workload: {containers: [{name: app, volumeMounts: [{name: own, mountPath: /var/run/secrets/openshift/serviceaccount/}]}]}}
    outcome: REJECT TokenPathOccupied
  - name: names every bad field at once
    change: {kubeVersion: "1", kubeletVersions: ["1.30", banana], image: " ", platform: aws, serviceAccount: null, workload: {containers: null}}
    bad: [kube_version, "kubelet_versions[1]", image, platform, service_account.namespace, service_account.name, workload.containers]
  - {name: needs an issuer for the apiserver token, change: {tokens: [TOKEN_APISERVER]}, bad: [issuer_url]}
  - {name: has no apiserver token for CSI, change: {tokens: [TOKEN_APISERVER], profile: SIDECAR_PROFILE_CSI}, bad: [tokens]}
  - {name: needs a namespace to fetch a Secret from, change: {kubeconfigSecret: guest, workload: {namespace: null}}, bad: [workload.namespace]}
  - {name: refuses a newer client's mode rather than ignore it, change: {mode: 9, tokens: [9]}, bad: [mode, "tokens[0]"]}
  - name: rejects a container that would keep a bare Pod from ending
    change: {kubeVersion: "1.28", workload: {kind: Pod, restartPolicy: Never}}
    outcome: REJECT JobWouldNeverFinish
  - name: rejects it for any kind whose pods run to completion
    change: {kubeVersion: "1.28", workload: {kind: Experiment, restartPolicy: OnFailure}}
    outcome: REJECT JobWouldNeverFinish
  - {name: gives a pod that ends a native sidecar, change: {workload: {kind: Pod, restartPolicy: Never}}, outcome: APPLY NativeSidecarSupported, want: *native}
  - {name: rejects a Windows pod, change: {workload: {windows: true}}, outcome: REJECT WindowsPod, want: {minters: null}}
  - {name: leaves a Windows pod alone that needs no token, change: {platform: None, workload: {windows: true}}, outcome: NONE NoTokenNeeded}
  - name: lets the minter share what the pod has as a whole
    settings: {limits: {controlPlane: {cpu: 50m, memory: 64Mi}}}
    change: {appliesLimits: true, workload: {podResources: [cpu]}}
    outcome: APPLY NativeSidecarSupported
    want: {minters: [{requests: [{key: memory, value: 30Mi}], limits: [{key: memory, value: 64Mi}]}]}
  - {name: sets no limit by default, change: {appliesLimits: true}, outcome: APPLY NativeSidecarSupported, want: {minters: [{limits: null}]}}
  - name: takes the limits of the csi profile from its own settings
    settings: {limits: {controlPlane: {cpu: 50m}, csi: {cpu: 20m}}}
    change: {appliesLimits: true, profile: SIDECAR_PROFILE_CSI, workload: {volumes: [bound-sa-token, hosted-kubeconfig]}}
    outcome: APPLY NativeSidecarSupported
    want: {minters: [{limits: [{key: cpu, value: 20m}]}]}
  - name: sends no limit to a caller that would not apply it
    settings: {limits: {controlPlane: {cpu: 50m}}}
    outcome: APPLY NativeSidecarSupported
    want: {minters: [{limits: null}]}
  - name: rejects a limit below the request
    settings: {limits: {controlPlane: {memory: 20Mi}}}
    change: {appliesLimits: true}
    outcome: REJECT LimitBelowRequest
  - name: gives the token to the chosen container, whatever the first one mounts
    change:
      tokenContainer: app
      workload: {containers: [{name: proxy, volumeMounts: [{name: own, mountPath: *dir}]}, {name: app}]}
    outcome: APPLY NativeSidecarSupported
    want: {minters: [{tokenVolume: {container: app}}]}
  - {name: needs the chosen container to exist, change: {tokenContainer: other}, bad: [token_container]}
  - {name: has no container to choose for CSI, change: {tokenContainer: app, profile: SIDECAR_PROFILE_CSI}, bad: [token_container]}
  - name: rejects a device at the token's path
    change: {workload: {containers: [{name: app, volumeDevices: [{name: disk, mountPath: *dir}]}]}}
    outcome: REJECT TokenPathOccupied
  - name: does not make an init container of a minter that has a liveness probe
    change: {oneShot: true, workload: {containers: [{name: app}, {name: cloud-token-minter, longRunningFields: [livenessProbe]}]}}
    outcome: REJECT MinterCannotBeOneShot
