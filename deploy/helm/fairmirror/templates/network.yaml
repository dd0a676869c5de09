{{- $policy := .Values.networkPolicy }}
{{- range $role, $traits := include "fairmirror.roles" . | fromYaml }}
{{- $selector := include "fairmirror.selector" (list $ $role) }}
{{- with $traits.ports }}
{{- $tls := empty $.Values.tls.secret | not }}
---
apiVersion: v1
kind: Service
{{ include "fairmirror.metadata" (list $ $role) }}
spec:
  selector: {{- $selector | nindent 4 }}
  ports:
    - {name: http, port: {{ .http }}, targetPort: http, appProtocol: {{ ternary "https" "http" $tls }}}
    - {name: grpc, port: {{ .grpc }}, targetPort: grpc, appProtocol: {{ ternary "tls" "grpc" $tls }}}
{{- end }}
{{- if $policy.enabled }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
{{ include "fairmirror.metadata" (list $ $role) }}
spec:
  podSelector:
    matchLabels: {{- $selector | nindent 6 }}
  policyTypes: [Ingress{{ if $policy.egress }}, Egress{{ end }}]
  {{- if $traits.ports }}
  {{- /* A rule with no peers would admit everyone, so it is left out. */}}
  {{- $rules := list }}
  {{- with get $policy (print $traits.audience "s") }}
  {{- $rules = append $rules (dict "from" . "ports" (list (dict "port" "http") (dict "port" "grpc"))) }}
  {{- end }}
  {{- with and $.Values.monitoring.enabled $policy.prometheus }}
  {{- $rules = append $rules (dict "from" . "ports" (list (dict "port" "http"))) }}
  {{- end }}
  ingress: {{ toJson $rules }}
  {{- end }}
  {{- with $policy.egress }}
  egress:
    - ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
    {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end }}
{{- end }}
