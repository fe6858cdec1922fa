# A Job whose four pods start together or not at all.
apiVersion: scheduling.muster.dev/v1alpha1
kind: PodGroup
metadata:
  name: train
spec:
  minMember: 4
---
apiVersion: batch/v1
kind: Job
metadata:
  name: train
spec:
  completions: 4
  parallelism: 4
  template:
    metadata:
      annotations:
        scheduling.k8s.io/group-name: train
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
