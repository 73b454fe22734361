{{- $it := list . "executor" -}}
{{- $name := include "interlock.name" $it -}}
{{- $env := prepend .Values.executor.env (dict "name" "INTERLOCK_CONFIG" "value" "/etc/interlock/config.yaml") -}}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "interlock.metadata" $it | nindent 2 }}
data:
  config.yaml: {{ include "interlock.config" . | toJson }}
  policy.yaml: {{ .Values.policy | default (include "interlock.defaultPolicy" .) | toJson }}
{{- with .Values.runbooks }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "interlock.metadata" (list $ "runbooks") | nindent 2 }}
data:
  {{- range $file, $runbook := . }}
  {{ printf "%s.yaml" (trimSuffix ".yaml" $file) | quote }}: {{ ternary $runbook (toYaml $runbook) (kindIs "string" $runbook) | toJson }}
  {{- end }}
{{- end }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "interlock.metadata" $it | nindent 2 }}
  annotations: {{ toJson .Values.serviceAccount.annotations }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "interlock.metadata" $it | nindent 2 }}
spec:
  selector:
    {{- include "interlock.selector" $it | nindent 4 }}
  ports:
    - {name: http, port: 8080, targetPort: http}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "interlock.metadata" $it | nindent 2 }}
spec:
  replicas: {{ .Values.executor.replicas }}
  selector:
    matchLabels:
      {{- include "interlock.selector" $it | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "interlock.selector" $it | nindent 8 }}
      annotations:
        # The configuration is read at the start. The policy is read again by itself.
        checksum/config: {{ include "interlock.config" . | sha256sum | quote }}
        {{- with .Values.executor.podAnnotations }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
    spec:
      serviceAccountName: {{ $name }}
      {{- include "interlock.pod" $it | nindent 6 }}
      {{- if .Values.migrations.enabled }}
      initContainers:
        - name: migrate
          args: [migrate]
          {{- include "interlock.container" $it | nindent 10 }}
          envFrom:
            - secretRef: {name: {{ quote .Values.executor.existingSecret }}}
            - secretRef: {name: {{ quote .Values.migrations.existingSecret }}}
          env: {{ toJson $env }}
      {{- end }}
      containers:
        - name: executor
          args: [executor]
          {{- include "interlock.container" $it | nindent 10 }}
          envFrom:
            - secretRef: {name: {{ quote .Values.executor.existingSecret }}}
          env: {{ toJson $env }}
          ports:
            - {name: http, containerPort: 8080}
          # With only its database it can still store tickets, so nothing else takes it out of service.
          {{- include "interlock.probes" "/readyz?only=database" | nindent 10 }}
