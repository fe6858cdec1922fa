# Installs Muster: kubectl apply -k manifests
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - crds/podgroups.yaml
  - crds/queues.yaml
  - rbac.yaml
  - tenant-roles.yaml
  - deployment.yaml
labels:
  - pairs:
      app.kubernetes.io/name: muster
# Name the image that you built and pushed here.
images:
  - name: muster
    newName: muster
    newTag: 0.1.0
