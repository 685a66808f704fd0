# The ledger reads a cloud token as it starts. As an ordinary container the minter
# would race it, and the ledger would crash on the missing file.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: ledger
  namespace: clusters-demo
  labels:
    stage: canary
spec:
  selector:
    matchLabels:
      app: ledger
  template:
    metadata:
      labels:
        app: ledger
    spec:
      containers:
        - name: ledger
          image: registry.example/ledger:2.4
      volumes:
        - name: kubeconfig # The minter asks the guest cluster for the token with this.
          secret:
            secretName: admin-kubeconfig
