{{- /* What the schema cannot say in words that help. This file renders nothing. */ -}}
{{- $mistakes := list }}
{{- with .Values }}
{{- if not .image }}
{{- $mistakes = append $mistakes "image is required: push what `make image` builds to a registry, and name it" }}
{{- end }}
{{- if not .tls.source }}
{{- $mistakes = append $mistakes "tls.source is required: certManager, openshift or secret" }}
{{- else if and (eq .tls.source "certManager") (not .tls.issuerRef.name) }}
{{- $mistakes = append $mistakes "tls.issuerRef.name is required when tls.source is certManager" }}
{{- else if and (eq .tls.source "secret") (not .tls.secretName) }}
{{- $mistakes = append $mistakes "tls.secretName is required when tls.source is secret" }}
{{- end }}
{{- if not (or .callers.tokenIssuer .callers.clientCAConfigMap) }}
{{- $mistakes = append $mistakes "callers.tokenIssuer or callers.clientCAConfigMap is required, so that callers prove themselves" }}
{{- else if and .operate.enabled (not .callers.tokenIssuer) }}
{{- $mistakes = append $mistakes "operate needs callers.tokenIssuer, since it proves itself with a token" }}
{{- end }}
{{- if not (or .callers.allow .operate.enabled) }}
{{- $mistakes = append $mistakes "callers.allow is required, since any pod can get a token; write entries like system:serviceaccount:hypershift:operator=secret" }}
{{- end }}
{{- if and .operate.enabled (or (has "node" .operate.apply) (has "release" .operate.apply)) (not .operate.guestKubeconfigSecret) (not .operate.guestIsThisCluster) }}
{{- $mistakes = append $mistakes "applying node or release needs operate.guestKubeconfigSecret, or it would write to this cluster's own Nodes and node classes; if that is meant, set operate.guestIsThisCluster" }}
{{- end }}
{{- if and .autoscaling.enabled (lt (int .autoscaling.maxReplicas) (int .replicas)) }}
{{- $mistakes = append $mistakes "autoscaling.maxReplicas is below replicas" }}
{{- end }}
{{- end }}
{{- with $mistakes }}
{{- fail (printf "\n- %s" (join "\n- " .)) }}
{{- end }}
