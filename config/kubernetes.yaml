# nvmebalance on every Linux node. Set `image` to your build of the Containerfile.
apiVersion: v1
kind: Namespace
metadata:
  name: nvmebalance
  labels:
    # The stricter levels forbid host paths and host namespaces. The container itself is not privileged.
    pod-security.kubernetes.io/enforce: privileged
---
# With `mode: observe` nothing is written. Change it to `enforce`, and the running pods follow.
apiVersion: v1
kind: ConfigMap
metadata:
  name: nvmebalance
  namespace: nvmebalance
data:
  policy.yaml: |
    version: 1
    mode: observe
    metrics:
      listen: 0.0.0.0:9887
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: nvmebalance
  namespace: nvmebalance
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: nvmebalance
  updateStrategy:
    type: RollingUpdate
    rollingUpdate:
      # A node has one writer: the old pod restores it before the new one starts.
      maxSurge: 0
      maxUnavailable: 10%
  minReadySeconds: 30
  template:
    metadata:
      labels:
        app.kubernetes.io/name: nvmebalance
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9887"
    spec:
      # For IRQ threads and irqbalance's process id.
      hostPID: true
      # For hotplug events, and for NVMe-TCP's routes and sockets.
      hostNetwork: true
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 60
      nodeSelector:
        kubernetes.io/os: linux
      # Database nodes are often tainted.
      tolerations:
        - operator: Exists
      containers:
        - name: nvmebalance
          image: nvmebalance
          imagePullPolicy: IfNotPresent
          command: ["/usr/bin/nvmebalance"]
          args: ["daemon", "--host", "/host", "--config", "/etc/nvmebalance/policy.yaml", "--reload-on-change"]
          ports:
            - name: metrics
              containerPort: 9887
          securityContext:
            # The kernel's files and irqbalance's socket demand root.
            runAsUser: 0
            runAsGroup: 0
            privileged: false
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            seccompProfile:
              type: RuntimeDefault
            capabilities:
              drop: ["ALL"]
              # BPF and PERFMON to observe; NET_ADMIN for RPS and XPS; SYS_NICE for IRQ threads.
              add: ["BPF", "PERFMON", "NET_ADMIN", "SYS_NICE"]
          resources:
            requests:
              cpu: 10m
              memory: 32Mi
            limits:
              memory: 256Mi
          startupProbe:
            exec:
              command: ["/usr/bin/nvmebalance", "status", "--host", "/host", "--quiet"]
            periodSeconds: 5
            timeoutSeconds: 5
            failureThreshold: 24
          livenessProbe:
            exec:
              command: ["/usr/bin/nvmebalance", "status", "--host", "/host", "--quiet"]
            periodSeconds: 30
            timeoutSeconds: 10
            failureThreshold: 3
          readinessProbe:
            exec:
              command: ["/usr/bin/nvmebalance", "status", "--host", "/host", "--quiet"]
            periodSeconds: 30
            timeoutSeconds: 10
          volumeMounts:
            # As a folder: a subPath never sees an update.
            - name: policy
              mountPath: /etc/nvmebalance
              readOnly: true
            - name: proc
              mountPath: /host/proc
              readOnly: true
              recursiveReadOnly: IfPossible
            - name: interrupts
              mountPath: /host/proc/irq
            # This and `modules` are written only for NVMe-TCP.
            - name: flow-table
              mountPath: /host/proc/sys/net/core
            - name: sys
              mountPath: /host/sys
              readOnly: true
              recursiveReadOnly: IfPossible
            - name: devices
              mountPath: /host/sys/devices
            - name: modules
              mountPath: /host/sys/module
            # On the node, so that the original values outlive a pod that is killed.
            - name: journal
              mountPath: /host/run/nvmebalance
            # Not all of /run, which holds the container runtime's socket.
            - name: irqbalance
              mountPath: /host/run/irqbalance
              readOnly: true
            - name: probe-answers
              mountPath: /host/var/lib/nvmebalance
              readOnly: true
      volumes:
        - name: policy
          configMap:
            name: nvmebalance
        - name: proc
          hostPath:
            path: /proc
            type: Directory
        - name: interrupts
          hostPath:
            path: /proc/irq
            type: Directory
        - name: flow-table
          hostPath:
            path: /proc/sys/net/core
            type: Directory
        - name: sys
          hostPath:
            path: /sys
            type: Directory
        - name: devices
          hostPath:
            path: /sys/devices
            type: Directory
        - name: modules
          hostPath:
            path: /sys/module
            type: Directory
        - name: journal
          hostPath:
            path: /run/nvmebalance
            type: DirectoryOrCreate
        - name: irqbalance
          hostPath:
            path: /run/irqbalance
            type: DirectoryOrCreate
        - name: probe-answers
          hostPath:
            path: /var/lib/nvmebalance
            type: DirectoryOrCreate
