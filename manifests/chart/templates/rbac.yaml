{{- /* The plain manifests' rights, moved to the release's namespace. */}}
{{- $namespace := printf "namespace: %q" .Release.Namespace }}
{{- range .Files.Get "files/rbac.yaml" | replace "namespace: kube-system" $namespace | splitList "\n---\n" }}
---
{{ fromYaml . | merge (dict "metadata" (dict "labels" (dict "app.kubernetes.io/name" "muster"))) | toYaml }}
{{- end }}
