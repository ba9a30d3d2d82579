{{- if .Values.prometheusRule.enabled }}
{{- $groups := (.Files.Get "files/leasewatch.rules.yml" | fromYaml).groups | required "files/leasewatch.rules.yml has no rules" }}
{{- $unknown := .Values.prometheusRule.disabled }}
{{- range $group := $groups }}
  {{- $kept := list }}
  {{- range $rule := $group.rules }}
    {{- $unknown = without $unknown $rule.alert }}
    {{- range $key, $text := $rule.annotations }}
      {{- $_ := set $rule.annotations $key (include "leasewatch.relink" (list $ $text "{{ $agent }}")) }}
    {{- end }}
    {{- if not (has $rule.alert $.Values.prometheusRule.disabled) }}
      {{- $kept = append $kept $rule }}
    {{- end }}
  {{- end }}
  {{- $_ := set $group "rules" $kept }}
{{- end }}
{{- with $unknown }}{{ fail (printf "prometheusRule.disabled: no alert is named %s" (first .)) }}{{ end }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "leasewatch.metadata" (list . "" .Values.prometheusRule.labels) | nindent 2 }}
spec:
  groups:
    {{- toYaml $groups | nindent 4 }}
{{- end }}
