{{- define "leasewatch.name" -}}
{{- contains .Chart.Name .Release.Name | ternary .Release.Name (printf "%s-%s" .Release.Name .Chart.Name) -}}
{{- end }}

{{- define "leasewatch.selector" -}}
app.kubernetes.io/name: {{ .Chart.Name }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{/* Takes the root, an ending for the name, and more labels. */}}
{{- define "leasewatch.metadata" -}}
{{- $root := index . 0 -}}
name: {{ include "leasewatch.name" $root }}{{ index . 1 }}
namespace: {{ $root.Release.Namespace | quote }}
labels:
  {{- include "leasewatch.selector" $root | nindent 2 }}
  app.kubernetes.io/version: {{ $root.Chart.AppVersion | quote }}
  app.kubernetes.io/managed-by: {{ $root.Release.Service }}
  {{- with index . 2 }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
{{- end }}

{{/* Empty without TLS. */}}
{{- define "leasewatch.webSecret" -}}
{{- $web := .Values.webConfig -}}
{{- if and $web.existingSecret $web.files }}{{ fail "set webConfig.existingSecret or webConfig.files, not both" }}{{ end -}}
{{- if $web.files }}{{ include "leasewatch.name" . }}-web{{ else }}{{ $web.existingSecret }}{{ end -}}
{{- end }}

{{- define "leasewatch.scheme" -}}
{{- if include "leasewatch.webSecret" . }}https{{ else }}http{{ end -}}
{{- end }}

{{/* Points a text's links where the values say. Takes the root, the text, and how the text spells an agent's address. */}}
{{- define "leasewatch.relink" -}}
{{- $root := index . 0 -}}
{{- $address := index . 2 -}}
{{- $agent := $root.Values.links.agent | default (printf "%s://{instance}" (include "leasewatch.scheme" $root)) | trimSuffix "/" -}}
{{- $runbook := $root.Values.links.runbook | default (printf "%s/runbook" $agent) -}}
{{- index . 1
  | replace (printf "http://%s/runbook" $address) (replace "{instance}" $address $runbook)
  | replace (printf "http://%s" $address) (replace "{instance}" $address $agent) -}}
{{- end }}
