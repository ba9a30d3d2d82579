{{- with .Values.webConfig.files }}
{{- if not (hasKey . "web.yml") }}{{ fail "webConfig.files needs a web.yml" }}{{ end }}
apiVersion: v1
kind: Secret
metadata:
  {{- include "leasewatch.metadata" (list $ "-web" dict) | nindent 2 }}
data:
  {{- range $name, $content := . }}
  {{ quote $name }}: {{ b64enc $content | quote }}
  {{- end }}
{{- end }}
