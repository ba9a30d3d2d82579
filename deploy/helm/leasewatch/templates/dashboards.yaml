{{- if .Values.dashboards.enabled }}
{{- range $path, $_ := .Files.Glob "files/*.dashboard.json" }}
{{- $name := base $path | trimSuffix ".dashboard.json" }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "leasewatch.metadata" (list $ (printf "-%s" $name) $.Values.dashboards.labels) | nindent 2 }}
  {{- with $.Values.dashboards.annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
data:
  leasewatch-{{ $name }}.json: |
    {{- include "leasewatch.relink" (list $ ($.Files.Get $path) "${__data.fields.instance:raw}") | trim | nindent 4 }}
{{- end }}
{{- end }}
