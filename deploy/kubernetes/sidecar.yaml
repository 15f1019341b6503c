# A training pod with tracectld as a sidecar (Kubernetes 1.29 or later). It opens no port:
#
#   kubectl exec train -c tracectld -- tracectl query --follow --name step
apiVersion: v1
kind: Pod
metadata:
  name: train
spec:
  restartPolicy: Never
  # One user for both containers, so that the daemon can read what the job writes.
  securityContext:
    runAsNonRoot: true
    runAsUser: 1000
  initContainers:
    - name: tracectld
      image: tracectl  # From the Dockerfile beside this file.
      # This makes it a sidecar: it starts first, and stops once training has ended.
      restartPolicy: Always
      args: [--watch, /runs/train, --state-dir, /state/tracectl, --threads, "2", --retention-size, 4GiB]
      env:
        - {name: TRACECTL_SERVER, value: "unix:/state/tracectl/tracectld.sock"}
        - {name: TMPDIR, value: /state}
      resources:
        requests: {cpu: 100m, memory: 256Mi}
        limits: {cpu: "2", memory: 2Gi}
      securityContext:
        allowPrivilegeEscalation: false
        readOnlyRootFilesystem: true
        capabilities: {drop: [ALL]}
      volumeMounts:
        - {name: run, mountPath: /runs/train, readOnly: true}
        - {name: state, mountPath: /state}
  containers:
    - name: train
      image: your-training-image
      command: [bash, -c, "set -o pipefail; torchrun train.py 2>&1 | tee /runs/train/$HOSTNAME.log"]
      volumeMounts:
        - {name: run, mountPath: /runs/train}
  volumes:
    - {name: run, emptyDir: {}}
    - {name: state, emptyDir: {}}
