# The scheduler's pods, within the restricted Pod Security level.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: muster
  namespace: kube-system
spec:
  # One holds the Lease and schedules. The other keeps its cache warm.
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/name: muster
  template:
    metadata:
      labels:
        app.kubernetes.io/name: muster
    spec:
      serviceAccountName: muster
      priorityClassName: system-cluster-critical
      nodeSelector:
        kubernetes.io/os: linux
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: muster
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: muster
          image: muster
          args:
            - --scheduler-name=muster,kube-batch
            - --listen-address=:8080
            # It has no login, so it is only for kubectl port-forward.
            - --dashboard-address=127.0.0.1:8081
            - --leader-elect
            - --lock-object-namespace=kube-system
          ports:
            - name: http
              containerPort: 8080
          livenessProbe:
            httpGet:
              path: /healthz
              port: http
            timeoutSeconds: 5
          readinessProbe:
            httpGet:
              path: /readyz
              port: http
            periodSeconds: 5
            timeoutSeconds: 5
          # No limits: memory grows with the cluster, and a throttled scheduler delays every job.
          resources:
            requests:
              cpu: 100m
              memory: 128Mi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: muster
  namespace: kube-system
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: muster
