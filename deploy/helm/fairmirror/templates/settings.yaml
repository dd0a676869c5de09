{{- $settings := .Values.settings }}
{{- if not (or $settings.routes $settings.model) }}
{{- fail "settings.routes needs at least one route" }}
{{- end }}
{{- if not (or .Values.tls.secret .Values.tls.byMesh) }}
{{- fail "set tls.secret, or tls.byMesh if a service mesh encrypts for you" }}
{{- end }}
{{- if and .Values.tls.mutual (not .Values.tls.secret) }}
{{- fail "tls.mutual needs tls.secret" }}
{{- end }}
{{- range $name, $_ := $settings }}
{{- if regexMatch "^(key|database_url|(caller|auditor)_keys|webhook_url)(_file)?$" $name }}
{{- fail (printf "settings.%s belongs in the Secret" $name) }}
{{- else if regexMatch "^(host|data_dir|.*_port|tls_.*)$" $name }}
{{- fail (printf "settings.%s is set by the chart" $name) }}
{{- end }}
{{- end }}
apiVersion: v1
kind: ConfigMap
{{ include "fairmirror.metadata" (list $ "settings") }}
data:
  FAIRMIRROR_HOST: 0.0.0.0
  FAIRMIRROR_TLS_BY_MESH: {{ .Values.tls.byMesh | quote }}
  {{- range $name, $value := $settings }}
  FAIRMIRROR_{{ upper $name }}: {{ kindIs "string" $value | ternary $value (toJson $value) | quote }}
  {{- end }}
