# Adds PodGroups to the built-in roles admin, edit and view. Status is the scheduler's to write, and
# Queues are the cluster administrator's.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: muster-aggregate-to-edit
  labels:
    rbac.authorization.k8s.io/aggregate-to-admin: "true"
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
rules:
  - apiGroups: [scheduling.muster.dev]
    resources: [podgroups]
    verbs: [create, update, patch, delete, deletecollection]
---
# Kubernetes adds view to edit, and edit to admin.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: muster-aggregate-to-view
  labels:
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
  - apiGroups: [scheduling.muster.dev]
    resources: [podgroups]
    verbs: [get, list, watch]
