{{/* Short enough that "-estimator" can follow within a Service's 63 characters. */}}
{{- define "fairmirror.name" -}}
{{ contains "fairmirror" .Release.Name | ternary .Release.Name (print .Release.Name "-fairmirror") | trunc 53 | trimSuffix "-" }}
{{- end }}

{{/* The templates below take (list $ ROLE). */}}
{{- define "fairmirror.selector" -}}
app.kubernetes.io/name: fairmirror
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
app.kubernetes.io/component: {{ last . }}
{{- end }}

{{/* It ends in the labels, so more can follow. */}}
{{- define "fairmirror.metadata" -}}
metadata:
  name: {{ include "fairmirror.name" (first .) }}-{{ last . }}
  namespace: {{ (first .).Release.Namespace | quote }}
  labels:
    {{- include "fairmirror.selector" . | nindent 4 }}
    app.kubernetes.io/version: {{ (first .).Chart.AppVersion | quote }}
    app.kubernetes.io/managed-by: {{ (first .).Release.Service }}
{{- end }}

{{/* What sets the roles apart. */}}
{{- define "fairmirror.roles" -}}
gateway:
  ports: {http: 8080, grpc: 50051}
  ready: /readyz
  audience: caller
  secrets: [key, database_url, caller_keys]
  callsModels: true
  graceSeconds: {{ addf .Values.settings.drain_delay .Values.settings.drain_timeout 30 | int }}
worker:
  secrets: [key, database_url]
  callsModels: true
  graceSeconds: 30
estimator:
  ports: {http: 9464, grpc: 50052}
  ready: /healthz
  audience: auditor
  secrets: [key, database_url, auditor_keys{{ if .Values.webhook }}, webhook_url{{ end }}]
  graceSeconds: 30
{{- end }}

{{/* Takes (list $ PATH). The kubelet has no client certificate, so under mutual TLS it can only connect. */}}
{{- define "fairmirror.probe" -}}
{{- $tls := (first .).Values.tls -}}
{{- if $tls.mutual -}}
tcpSocket: {port: http}
{{- else -}}
httpGet: {port: http, path: {{ last . }}, scheme: {{ empty $tls.secret | ternary "HTTP" "HTTPS" }}}
{{- end -}}
{{- end }}
