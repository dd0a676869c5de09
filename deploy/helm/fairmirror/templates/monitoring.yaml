{{- $monitoring := .Values.monitoring }}
{{- if $monitoring.enabled }}
{{- range $role, $traits := include "fairmirror.roles" . | fromYaml }}
{{- if $traits.ports }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
{{ include "fairmirror.metadata" (list $ $role) }}
    {{- with $monitoring.labels }}{{ toYaml . | nindent 4 }}{{ end }}
spec:
  selector:
    matchLabels: {{- include "fairmirror.selector" (list $ $role) | nindent 6 }}
  endpoints:
    - port: http
      interval: 15s
      authorization:
        credentials: {name: {{ $.Values.secret | quote }}, key: prometheus_{{ $traits.audience }}_key}
      {{- if $.Values.tls.secret }}
      scheme: https
      tlsConfig: {{ $monitoring.tlsConfig | default nil | required "with tls.secret, Prometheus needs monitoring.tlsConfig" | toJson }}
      {{- end }}
      relabelings:
        # The rules know a service by its job's name.
        - {action: replace, targetLabel: job, replacement: fairmirror-{{ $role }}}
{{- end }}
{{- end }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
{{ include "fairmirror.metadata" (list $ "rules") }}
    {{- with $monitoring.labels }}{{ toYaml . | nindent 4 }}{{ end }}
spec: {{- .Files.Get "files/rules.yml" | nindent 2 }}
---
apiVersion: v1
kind: ConfigMap
{{ include "fairmirror.metadata" (list $ "grafana") }}
    {{- with $monitoring.dashboardLabels }}{{ toYaml . | nindent 4 }}{{ end }}
data: {{- (.Files.Glob "files/dashboards/*.json").AsConfig | nindent 2 }}
{{- end }}
