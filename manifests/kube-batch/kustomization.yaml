# Adds kube-batch's CRDs, in a form that current clusters accept:
# kubectl apply -k manifests/kube-batch
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - incubator.yaml
  - sigs.yaml
