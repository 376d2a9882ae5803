# Runs the agent on every Linux node of a cluster. Build ../Containerfile,
# push the image to your registry, and put its name below. The namespace must admit
# pods of the "privileged" security level. docs/ci.md says what each privilege is for.
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: brood
spec:
  selector:
    matchLabels:
      app: brood
  template:
    metadata:
      labels:
        app: brood
    spec:
      nodeSelector:
        kubernetes.io/os: linux
      # CI nodes are often tainted to keep other pods away, and their jobs need the agent most.
      tolerations:
        - operator: Exists
      hostPID: true
      automountServiceAccountToken: false
      containers:
        - name: agent
          image: brood
          imagePullPolicy: IfNotPresent
          securityContext:
            capabilities:
              drop: [ALL]
              add: [BPF, PERFMON, SYS_PTRACE, DAC_READ_SEARCH]
            seccompProfile:
              type: RuntimeDefault
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
          # A pod that requests nothing is the first to be evicted.
          resources:
            requests:
              cpu: 50m
              memory: 128Mi
          volumeMounts:
            - name: socket
              mountPath: /run/brood
            - name: state
              mountPath: /var/lib/brood
      volumes:
        - name: socket
          hostPath:
            path: /run/brood
            type: DirectoryOrCreate
        - name: state
          hostPath:
            path: /var/lib/brood
            type: DirectoryOrCreate
