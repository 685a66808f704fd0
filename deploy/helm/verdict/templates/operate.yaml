{{- $operate := .Values.operate }}
{{- $kubeconfigs := dict "guest" $operate.guestKubeconfigSecret "garden" $operate.gardenKubeconfigSecret }}
{{- if $operate.enabled -}}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "verdict.operateMetadata" . | nindent 2 }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "verdict.operateMetadata" . | nindent 2 }}
spec:
  clusterIP: None
  selector:
    {{- include "verdict.operateLabels" . | nindent 4 }}
  ports:
    - {name: metrics, port: 8981, targetPort: metrics}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "verdict.operateMetadata" . | nindent 2 }}
spec:
  replicas: 1
  selector:
    matchLabels:
      {{- include "verdict.operateLabels" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "verdict.operateLabels" . | nindent 8 }}
    spec:
      serviceAccountName: {{ include "verdict.name" . }}-operate
      {{- include "verdict.pod" . | nindent 6 }}
      containers:
        - name: operate
          args:
            - operate
            - --metrics-listen=:8981
            - --server=dns:///{{ include "verdict.host" . }}:8980
            - --tls-ca=/etc/verdict/server/ca.crt
            - --token-file=/etc/verdict/server/token
            {{- with $operate.apply }}
            - --apply={{ join "," . }}
            - --lease-namespace={{ $.Release.Namespace }}
            - --lease-name={{ include "verdict.name" $ }}-operate
            {{- end }}
            {{- with $operate.controlPlaneNamespace }}
            - {{ print "--control-plane-namespace=" . | quote }}
            {{- end }}
            {{- range $role, $secret := $kubeconfigs }}
            {{- if $secret }}
            - --{{ $role }}-kubeconfig=/etc/verdict/{{ $role }}/kubeconfig
            {{- end }}
            {{- end }}
            {{- range $operate.extraArgs }}
            - {{ quote . }}
            {{- end }}
          ports:
            - {name: metrics, containerPort: 8981}
          {{- include "verdict.container" . | nindent 10 }}
          resources:
            {{- toYaml $operate.resources | nindent 12 }}
          volumeMounts:
            - {name: server, mountPath: /etc/verdict/server, readOnly: true}
            {{- range $role, $secret := $kubeconfigs }}
            {{- if $secret }}
            - {name: {{ $role }}, mountPath: /etc/verdict/{{ $role }}, readOnly: true}
            {{- end }}
            {{- end }}
      volumes:
        - name: server
          projected:
            sources:
              - serviceAccountToken: {path: token, audience: {{ quote .Values.callers.tokenAudience }}}
              {{- if eq .Values.tls.source "openshift" }}
              - configMap:
                  name: openshift-service-ca.crt
                  items: [{key: service-ca.crt, path: ca.crt}]
              {{- else }}
              - secret:
                  name: {{ include "verdict.tlsSecret" . | quote }}
                  items: [{key: ca.crt, path: ca.crt}]
              {{- end }}
        {{- range $role, $secret := $kubeconfigs }}
        {{- if $secret }}
        - name: {{ $role }}
          secret: {secretName: {{ quote $secret }}}
        {{- end }}
        {{- end }}
{{- end }}
