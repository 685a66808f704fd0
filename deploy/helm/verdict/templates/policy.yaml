{{- $text := .Values.policy | trimPrefix "\ufeff" | replace "\r\n" "\n" }}
{{- $kindLine := `(?m)^(kind: .*)$` }}
{{- if not (regexMatch $kindLine $text) }}
{{- fail "policy must be the text of a policy file in block YAML and UTF-8, with a line `kind: Policy`; give it with --set-file policy=FILE" }}
{{- end }}

{{- /*
The serial is the file's own plus the release's revision, and above the one in the
cluster, so that going back to an earlier file raises it too. `helm template` sees
neither revisions nor the cluster: there the file's own has to rise.
*/}}
{{- $serialLine := `(?m)^serial: +[0-9]+` }}
{{- $own := regexFind $serialLine $text | trimPrefix "serial:" | trim | atoi }}
{{- $stored := lookup "v1" "ConfigMap" .Release.Namespace (include "verdict.name" .) | dig "data" "policy.yaml" "" }}
{{- $last := regexFind $serialLine $stored | trimPrefix "serial:" | trim | atoi }}
{{- $serial := printf "serial: %d" (max (add $own .Release.Revision) (add1 $last)) }}
{{- if regexMatch $serialLine $text }}
{{- $text = regexReplaceAll $serialLine $text $serial }}
{{- else if regexMatch `(?m)^serial:` $text }}
{{- fail "the policy's serial must be a whole number, without quotes" }}
{{- else }}
{{- $text = regexReplaceAll $kindLine $text (print "${1}\n" $serial) }}
{{- end -}}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "verdict.serverMetadata" . | nindent 2 }}
data:
  # Replicas read it again when it changes, so a new policy replaces no pod.
  policy.yaml: |
    {{- $text | trim | nindent 4 }}
