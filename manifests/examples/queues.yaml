# Two teams divide a department's share two to one, and one submits an elastic job: two of its
# six pods start together, and the rest follow as room allows.
apiVersion: scheduling.muster.dev/v1alpha1
kind: Queue
metadata:
  name: science
spec:
  guarantee:
    cpu: 4
---
apiVersion: scheduling.muster.dev/v1alpha1
kind: Queue
metadata:
  name: vision
spec:
  parent: science
  weight: 2
  minRuntime: 10m
---
apiVersion: scheduling.muster.dev/v1alpha1
kind: Queue
metadata:
  name: speech
spec:
  parent: science
  capability:
    nvidia.com/gpu: 8
---
apiVersion: scheduling.muster.dev/v1alpha1
kind: PodGroup
metadata:
  name: sweep
spec:
  minMember: 2
  queue: vision
---
apiVersion: batch/v1
kind: Job
metadata:
  name: sweep
spec:
  completions: 6
  parallelism: 6
  template:
    metadata:
      annotations:
        scheduling.k8s.io/group-name: sweep
    spec:
      schedulerName: muster
      restartPolicy: Never
      containers:
        - name: worker
          image: busybox:1.37
          command: [sleep, "60"]
          resources:
            requests:
              cpu: 500m
