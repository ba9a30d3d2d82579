image:
  # No image is published: build deploy/Dockerfile, and name the repository that you push it to.
  repository: localhost/leasewatch
  # The chart's appVersion if empty.
  tag: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

port: 19470
# By default other pods get only /metrics and /-/healthy, and the page and reports take `kubectl port-forward`.
# With true, whoever reaches the port can read stacks and saved incidents, unless webConfig requires a client certificate.
exposeReports: false
# More flags for `leasewatch agent`, such as ["--abandoned-after=60s"].
extraArgs: []

# TLS. Set one of the two. The Secret's web.yml is the --web.config.file, and its files are in /etc/leasewatch.
webConfig:
  existingSecret: ""
  # The content of each file, by name, for a Secret that the chart makes.
  files: {}

# This and prometheusRule need the Prometheus Operator.
podMonitor:
  enabled: true
  # What your Prometheus selects by, such as {release: kube-prometheus-stack}.
  labels: {}
  interval: 30s
  # With webConfig: the PodMonitor's ca, cert, keySecret and serverName.
  tlsConfig: {}

prometheusRule:
  enabled: true
  labels: {}
  # Alerts to leave out, by name.
  disabled: []

# A ConfigMap for each dashboard, for Grafana's sidecar to find.
dashboards:
  enabled: true
  labels:
    grafana_dashboard: "1"
  annotations: {}

# Where alerts and dashboards link to. By default, to the agent's own address. {instance} stands for that address.
links:
  # The base of an agent's pages, such as https://proxy.example/{instance}. A proxy needs exposeReports.
  agent: ""
  # A copy of docs/findings.md that keeps its anchors. The agent's /runbook if empty, which also needs exposeReports.
  runbook: ""

resources:
  requests:
    cpu: 20m
    memory: 128Mi
  limits:
    memory: 1Gi

securityContext:
  # Kubernetes gives added capabilities to root alone.
  runAsUser: 0
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities:
    drop: [ALL]
    add: [BPF, PERFMON, SYS_PTRACE, DAC_READ_SEARCH]
  # The runtimes' default profile forbids reading processes that have another.
  appArmorProfile:
    type: Unconfined
  # Where SELinux is enforcing, an ordinary container may not read other processes. Elsewhere this is ignored.
  seLinuxOptions:
    type: spc_t

nodeSelector:
  kubernetes.io/os: linux
tolerations:
  - operator: Exists
affinity: {}
priorityClassName: ""
podLabels: {}
podAnnotations: {}
