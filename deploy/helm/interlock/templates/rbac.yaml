{{- if and .Values.rbac.create .Values.clusterName }}
{{- $account := include "interlock.name" (list . "executor") }}
{{- $name := printf "%s:%s" .Release.Namespace $account }}
{{- $rules := .Files.Get "files/rules.yaml" | fromYaml }}
{{- $cluster := $rules.cluster.read }}
{{- $namespaced := $rules.namespaced.read }}
{{- range .Values.rbac.customKinds }}
{{- if not (regexMatch "^[a-z0-9-]+([.][a-z0-9-]+){2,}$" .) }}
{{- fail "Give rbac.customKinds as `kubectl get crd` names them, such as scaledobjects.keda.sh." }}
{{- end }}
{{- $parts := splitn "." 2 . }}
{{- $namespaced = append $namespaced (dict "apiGroups" (list $parts._1) "resources" (list $parts._0) "verbs" (list "list")) }}
{{- end }}
{{- if not .Values.rbac.readOnly }}
{{- $cluster = concat $cluster $rules.cluster.write }}
{{- $namespaced = concat $namespaced $rules.namespaced.write }}
{{- end }}
{{- if not .Values.rbac.namespaces }}
{{- $cluster = concat $cluster $rules.allNamespaces $namespaced }}
{{- end }}
{{- range $namespace := prepend (uniq .Values.rbac.namespaces) "" }}
{{- $kind := ternary "ClusterRole" "Role" (empty $namespace) }}
{{- $metadata := ternary (dict "name" $name) (dict "name" $name "namespace" $namespace) (empty $namespace) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata: {{ toJson $metadata }}
rules:
  {{- range ternary $cluster $namespaced (empty $namespace) }}
  - {{ toJson . }}
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata: {{ toJson $metadata }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ $kind }}, name: {{ quote $name }}}
subjects:
  - {kind: ServiceAccount, name: {{ $account }}, namespace: {{ quote $.Release.Namespace }}}
{{- end }}
{{- end }}
