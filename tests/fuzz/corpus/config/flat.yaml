apiVersion: v1
kind: ConfigMap
metadata: {name: muster}
data:
  actions: allocate, preempt
  plugins: gang, priority, drf
  plugin.gang.jobready: "true"
