# For Grafana's provisioning/dashboards folder. `path` is the folder that holds the *.dashboard.json files.
apiVersion: 1
providers:
  - name: leasewatch
    folder: leasewatch
    type: file
    options:
      path: /usr/share/leasewatch/dashboards
