# A job as it was written for kube-batch. It needs the CRDs in manifests/kube-batch.
apiVersion: scheduling.incubator.k8s.io/v1alpha1
kind: PodGroup
metadata:
  name: legacy
spec:
  minMember: 2
---
apiVersion: batch/v1
kind: Job
metadata:
  name: legacy
spec:
  completions: 2
  parallelism: 2
  template:
    metadata:
      annotations:
        scheduling.k8s.io/group-name: legacy
    spec:
      schedulerName: kube-batch
      restartPolicy: Never
      containers:
        - name: worker
          image: busybox:1.37
          command: [sleep, "60"]
          resources:
            requests:
              cpu: 500m
