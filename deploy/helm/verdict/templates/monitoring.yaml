{{- define "verdict.monitoringLabels" -}}
{{ include "verdict.labels" . }}
{{- with .Values.monitoring.labels }}
{{ toYaml . }}
{{- end }}
{{- end }}

{{- if .Values.monitoring.serviceMonitor }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ include "verdict.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "verdict.monitoringLabels" . | nindent 4 }}
spec:
  selector:
    matchLabels:
      {{- include "verdict.labels" . | nindent 6 }}
  endpoints:
    - port: metrics
{{- end }}
{{- if .Values.monitoring.alerts }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ include "verdict.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "verdict.monitoringLabels" . | nindent 4 }}
spec:
  {{- .Files.Get "monitoring/alerts.yaml" | trim | nindent 2 }}
{{- end }}
{{- if .Values.monitoring.dashboard }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "verdict.name" . }}-dashboard
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- merge (include "verdict.monitoringLabels" . | fromYaml) (dict "grafana_dashboard" "1") | toYaml | nindent 4 }}
data:
  verdict.json: |
    {{- .Files.Get "monitoring/dashboard.json" | trim | nindent 4 }}
{{- end }}
