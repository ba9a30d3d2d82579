{{- $webSecret := include "leasewatch.webSecret" . -}}
{{- if and (contains "{instance}" .Values.links.agent) (not .Values.exposeReports) -}}
{{- fail "links.agent leads to the agents' pages over the pod network, so it needs exposeReports: true" -}}
{{- end -}}
apiVersion: apps/v1
kind: DaemonSet
metadata:
  {{- include "leasewatch.metadata" (list . "" dict) | nindent 2 }}
spec:
  selector:
    matchLabels:
      {{- include "leasewatch.selector" . | nindent 6 }}
  updateStrategy:
    rollingUpdate:
      maxUnavailable: 10%
  template:
    metadata:
      labels:
        {{- include "leasewatch.selector" . | nindent 8 }}
        {{- with .Values.podLabels }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
      annotations:
        checksum/web-config: {{ toJson .Values.webConfig | sha256sum | quote }}
        {{- with .Values.podAnnotations }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
    spec:
      hostPID: true
      automountServiceAccountToken: false
      enableServiceLinks: false
      {{- range $key, $value := pick .Values "imagePullSecrets" "nodeSelector" "tolerations" "affinity" "priorityClassName" }}
      {{- if $value }}
      {{- dict $key $value | toYaml | nindent 6 }}
      {{- end }}
      {{- end }}
      containers:
        - name: agent
          image: {{ printf "%s:%s" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion) | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            - agent
            - --web.listen-address=:{{ .Values.port }}
            - --state-dir=/var/lib/leasewatch
            {{- if not .Values.exposeReports }}
            - --web.remote-metrics-only
            {{- end }}
            {{- if $webSecret }}
            - --web.config.file=/etc/leasewatch/web.yml
            {{- end }}
            {{- range .Values.extraArgs }}
            - {{ quote . }}
            {{- end }}
          ports:
            - name: web
              containerPort: {{ .Values.port }}
          {{- range list "readinessProbe" "livenessProbe" }}
          {{ . }}:
            {{- if $webSecret }}
            {{- /* The kubelet has no client certificate. */}}
            tcpSocket:
              port: web
            {{- else }}
            httpGet:
              path: /-/healthy
              port: web
            {{- end }}
            timeoutSeconds: 5
            failureThreshold: 6
          {{- end }}
          resources:
            {{- toYaml .Values.resources | nindent 12 }}
          securityContext:
            {{- toYaml .Values.securityContext | nindent 12 }}
          volumeMounts:
            - name: state
              mountPath: /var/lib/leasewatch
            - name: container-names
              mountPath: /var/log/containers
              readOnly: true
            {{- if $webSecret }}
            - name: web-config
              mountPath: /etc/leasewatch
              readOnly: true
            {{- end }}
      volumes:
        - name: state
          emptyDir: {}
        - name: container-names
          hostPath:
            path: /var/log/containers
        {{- if $webSecret }}
        - name: web-config
          secret:
            secretName: {{ quote $webSecret }}
        {{- end }}
