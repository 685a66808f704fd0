{{- $callers := .Values.callers -}}
# It has no role. Kubernetes lets every service account read the token issuer's keys.
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "verdict.serverMetadata" . | nindent 2 }}
automountServiceAccountToken: false
---
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "verdict.serverMetadata" . | nindent 2 }}
spec:
  {{- if not .Values.autoscaling.enabled }}
  replicas: {{ int .Values.replicas }}
  {{- end }}
  # A client learns of a new pod within 35 seconds: 30 in the cluster's DNS cache, and 5
  # between its lookups. This and --shutdown-delay keep an old pod answering until then.
  minReadySeconds: 40
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  selector:
    matchLabels:
      {{- include "verdict.serverLabels" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "verdict.serverLabels" . | nindent 8 }}
    spec:
      serviceAccountName: {{ include "verdict.name" . }}
      terminationGracePeriodSeconds: 60
      {{- include "verdict.pod" . | nindent 6 }}
      topologySpreadConstraints:
        {{- range list "kubernetes.io/hostname" "topology.kubernetes.io/zone" }}
        - topologyKey: {{ . }}
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "verdict.serverLabels" $ | nindent 14 }}
        {{- end }}
      containers:
        - name: verdict
          args:
            - serve
            - --listen=:8980
            - --metrics-listen=:8981
            - --shutdown-delay=40s
            - --policy=/etc/verdict/policy/policy.yaml
            - --tls-cert=/etc/verdict/tls/tls.crt
            - --tls-key=/etc/verdict/tls/tls.key
            {{- if $callers.clientCAConfigMap }}
            - --tls-client-ca=/etc/verdict/client-ca/ca.crt
            {{- end }}
            {{- with $callers.tokenIssuer }}
            - {{ print "--token-issuer=" . | quote }}
            - {{ print "--token-audience=" $callers.tokenAudience | quote }}
            - --token-jwks-url=https://kubernetes.default.svc/openid/v1/jwks
            - --token-issuer-ca=/etc/verdict/issuer/ca.crt
            - --token-issuer-credentials=/etc/verdict/issuer/token
            {{- end }}
            {{- range $callers.allow }}
            - {{ print "--allow=" . | quote }}
            {{- end }}
            {{- if .Values.operate.enabled }}
            - --allow=system:serviceaccount:{{ .Release.Namespace }}:{{ include "verdict.name" . }}-operate=release,node,shoot,secret
            {{- end }}
            {{- range .Values.extraArgs }}
            - {{ quote . }}
            {{- end }}
          ports:
            - {name: grpc, containerPort: 8980}
            - {name: metrics, containerPort: 8981}
          {{- include "verdict.container" . | nindent 10 }}
          resources:
            {{- toYaml .Values.resources | nindent 12 }}
          volumeMounts:
            - {name: policy, mountPath: /etc/verdict/policy, readOnly: true}
            - {name: tls, mountPath: /etc/verdict/tls, readOnly: true}
            {{- if $callers.clientCAConfigMap }}
            - {name: client-ca, mountPath: /etc/verdict/client-ca, readOnly: true}
            {{- end }}
            {{- if $callers.tokenIssuer }}
            - {name: issuer, mountPath: /etc/verdict/issuer, readOnly: true}
            {{- end }}
      volumes:
        - name: policy
          configMap: {name: {{ include "verdict.name" . }}}
        - name: tls
          secret: {secretName: {{ include "verdict.tlsSecret" . | quote }}}
        {{- with $callers.clientCAConfigMap }}
        - name: client-ca
          configMap: {name: {{ quote . }}}
        {{- end }}
        {{- if $callers.tokenIssuer }}
        - name: issuer
          projected:
            sources:
              - serviceAccountToken: {path: token}
              - configMap: {name: kube-root-ca.crt}
        {{- end }}
