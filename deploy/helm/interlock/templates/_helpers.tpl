{{/* Those that take a list want the chart's context and "executor" or "brain". */}}

{{- define "interlock.name" -}}
{{- $release := (first .).Release.Name -}}
{{- $prefix := ternary $release (printf "%s-interlock" $release) (contains "interlock" $release) -}}
{{ $prefix | trunc 54 | trimSuffix "-" }}-{{ last . }}
{{- end }}

{{- define "interlock.selector" -}}
app.kubernetes.io/name: interlock
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
app.kubernetes.io/component: {{ last . }}
{{- end }}

{{- define "interlock.metadata" -}}
name: {{ include "interlock.name" . }}
namespace: {{ (first .).Release.Namespace | quote }}
labels:
  {{- include "interlock.selector" . | nindent 2 }}
  app.kubernetes.io/version: {{ (first .).Chart.AppVersion | quote }}
{{- end }}

{{- define "interlock.pod" -}}
{{- $ := first . -}}
{{- $part := get $.Values (last .) -}}
# Or a Service named `interlock` would set INTERLOCK_PORT.
enableServiceLinks: false
securityContext:
  runAsNonRoot: true
  runAsUser: 10001
  runAsGroup: 10001
  seccompProfile: {type: RuntimeDefault}
imagePullSecrets: {{ toJson $.Values.imagePullSecrets }}
nodeSelector: {{ toJson $part.nodeSelector }}
tolerations: {{ toJson $part.tolerations }}
affinity: {{ toJson $part.affinity }}
volumes:
  - {name: tmp, emptyDir: {}}
  {{- if eq (last .) "executor" }}
  - {name: config, configMap: {name: {{ include "interlock.name" . }}}}
  {{- if $.Values.runbooks }}
  - {name: runbooks, configMap: {name: {{ include "interlock.name" (list $ "runbooks") }}}}
  {{- end }}
  {{- end }}
  {{- with $.Values.tls.existingSecret }}
  - {name: tls, secret: {secretName: {{ quote . }}, items: [{key: ca.crt, path: ca.crt}]}}
  {{- end }}
  {{- range $part.volumes }}
  - {{ toJson . }}
  {{- end }}
{{- end }}

{{- define "interlock.container" -}}
{{- $ := first . -}}
{{- $part := get $.Values (last .) -}}
image: {{ printf "%s:%v" $part.image.repository ($part.image.tag | default $.Chart.AppVersion) | quote }}
imagePullPolicy: {{ $part.image.pullPolicy }}
resources: {{ toJson $part.resources }}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
volumeMounts:
  - {name: tmp, mountPath: /tmp}
  {{- if eq (last .) "executor" }}
  - {name: config, mountPath: /etc/interlock, readOnly: true}
  {{- if $.Values.runbooks }}
  - {name: runbooks, mountPath: /etc/interlock-runbooks, readOnly: true}
  {{- end }}
  {{- end }}
  {{- if $.Values.tls.existingSecret }}
  - {name: tls, mountPath: /etc/interlock-tls, readOnly: true}
  {{- end }}
  {{- range $part.volumeMounts }}
  - {{ toJson . }}
  {{- end }}
{{- end }}

{{/* Takes the path that says whether it is ready. */}}
{{- define "interlock.probes" -}}
startupProbe:
  httpGet: {path: /healthz, port: http}
  periodSeconds: 2
  failureThreshold: 90
livenessProbe:
  httpGet: {path: /healthz, port: http}
  timeoutSeconds: 5
  failureThreshold: 6
readinessProbe:
  httpGet: {path: {{ quote . }}, port: http}
  periodSeconds: 5
  timeoutSeconds: 5
{{- end }}

{{- define "interlock.config" -}}
{{- $config := dict "policy" "/etc/interlock/policy.yaml" -}}
{{- if .Values.runbooks }}
{{- $_ := set $config "runbooks" "/etc/interlock-runbooks" -}}
{{- end }}
{{- with .Values.clusterName }}
{{- $_ := set $config "clusters" (dict . (dict "in_cluster" true "namespaces" $.Values.rbac.namespaces)) -}}
{{- end }}
{{- with .Values.ingress }}{{ if .enabled }}
{{- $_ := set $config "public_url" (printf "%s://%s" (ternary "http" "https" (empty .tlsSecret)) .host) -}}
{{- end }}{{ end }}
{{- mergeOverwrite $config .Values.config | toYaml -}}
{{- end }}

{{- define "interlock.defaultPolicy" -}}
default: approve
rules:
  - name: protect-the-platform
    namespaces: ["kube-*", {{ quote .Release.Namespace }}]
    effect: deny
  {{- if and .Values.rbac.readOnly .Values.clusterName }}
  - name: read-only
    clusters: [{{ quote .Values.clusterName }}]
    effect: deny
    reason: Interlock can only read in this cluster.
  {{- end }}
{{- end }}
