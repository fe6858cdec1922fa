# A gang without a PodGroup: one annotation on the Job's pods is enough.
apiVersion: batch/v1
kind: Job
metadata:
  name: solve
spec:
  completions: 3
  parallelism: 3
  template:
    metadata:
      annotations:
        scheduling.k8s.io/group-min-member: "3"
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
