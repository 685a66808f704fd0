apiVersion: v1
kind: Secret
