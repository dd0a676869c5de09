{{- range $role, $_ := include "fairmirror.roles" . | fromYaml }}
{{- $values := get $.Values $role }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
{{ include "fairmirror.metadata" (list $ $role) }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "fairmirror.selector" (list $ $role) | nindent 6 }}
{{- if ($values.autoscaling).enabled }}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
{{ include "fairmirror.metadata" (list $ $role) }}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: {{ include "fairmirror.name" $ }}-{{ $role }}}
  minReplicas: {{ $values.replicas }}
  maxReplicas: {{ max $values.replicas $values.autoscaling.maxReplicas }}
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: {{ $values.autoscaling.cpuPercent }}}
{{- end }}
{{- end }}
