apiVersion: verdict/v1
kind: Policy
serial: 1
overrides:
  - name: release-4.21
    selector: {matchLabels: {verdict.caller/branch: "4.21"}}
    sidecar: {mode: container}
    release: {newestVersion: "4.21"}
  - name: release-4.22
    selector: {matchLabels: {verdict.caller/branch: "4.22"}}
    release: {newestVersion: "4.22"}
