{{- if .Values.podMonitor.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  {{- include "leasewatch.metadata" (list . "" .Values.podMonitor.labels) | nindent 2 }}
spec:
  selector:
    matchLabels:
      {{- include "leasewatch.selector" . | nindent 6 }}
  podMetricsEndpoints:
    - port: web
      scheme: {{ include "leasewatch.scheme" . }}
      interval: {{ quote .Values.podMonitor.interval }}
      {{- with .Values.podMonitor.tlsConfig }}
      tlsConfig:
        {{- toYaml . | nindent 8 }}
      {{- end }}
      honorLabels: true
      relabelings:
        # These name the watched pod. A service on the node itself has none, and must not get the agent's.
        - action: labeldrop
          regex: namespace|pod|container
        - action: replace
          sourceLabels: [__meta_kubernetes_pod_node_name]
          targetLabel: node
{{- end }}
