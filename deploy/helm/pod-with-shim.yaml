# Puts the shim in a pod with no change to the service's image, and no privilege.
# Copy the init container, the volume, its mount and the two variables into your own pod template.
apiVersion: v1
kind: Pod
metadata:
  name: orders
spec:
  initContainers:
    - name: leasewatch
      image: localhost/leasewatch:0.2.0 # the chart's image
      # For a service on Alpine, copy libleasewatch-musl.so, to the same name.
      command: [cp, /opt/leasewatch/lib/libleasewatch.so, /leasewatch/libleasewatch.so]
      volumeMounts:
        - {name: leasewatch, mountPath: /leasewatch}
      resources:
        requests: {cpu: 10m, memory: 32Mi}
        limits: {cpu: 100m, memory: 32Mi}
      securityContext:
        runAsNonRoot: true
        allowPrivilegeEscalation: false
        readOnlyRootFilesystem: true
        capabilities: {drop: [ALL]}
        seccompProfile: {type: RuntimeDefault}
  containers:
    - name: orders
      image: localhost/orders:1 # your service
      env:
        - {name: LD_PRELOAD, value: /leasewatch/libleasewatch.so}
        - {name: LEASEWATCH_SERVICE, value: orders}
      volumeMounts:
        - {name: leasewatch, mountPath: /leasewatch, readOnly: true}
  volumes:
    - {name: leasewatch, emptyDir: {}}
