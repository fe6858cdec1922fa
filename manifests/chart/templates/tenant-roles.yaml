{{- /* The plain manifests' additions to admin, edit and view. */}}
{{- range .Files.Get "files/tenant-roles.yaml" | splitList "\n---\n" }}
---
{{ fromYaml . | merge (dict "metadata" (dict "labels" (dict "app.kubernetes.io/name" "muster"))) | toYaml }}
{{- end }}
