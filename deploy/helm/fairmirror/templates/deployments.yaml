{{- $name := include "fairmirror.name" . }}
{{- range $role, $traits := include "fairmirror.roles" . | fromYaml }}
{{- $values := get $.Values $role }}
{{- $selector := include "fairmirror.selector" (list $ $role) }}
{{- $tls := and $traits.ports $.Values.tls.secret }}
---
apiVersion: apps/v1
kind: Deployment
{{ include "fairmirror.metadata" (list $ $role) }}
spec:
  {{- if not ($values.autoscaling).enabled }}
  replicas: {{ $values.replicas }}
  {{- end }}
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels: {{- $selector | nindent 6 }}
  template:
    metadata:
      labels: {{- merge (fromYaml $selector) $values.podLabels | toYaml | nindent 8 }}
      {{- $checksum := include (print $.Template.BasePath "/settings.yaml") $ | sha256sum }}
      annotations: {{- merge (dict "checksum/settings" $checksum) $values.podAnnotations | toYaml | nindent 8 }}
    spec:
      serviceAccountName: {{ $name }}-{{ $role }}
      automountServiceAccountToken: false
      enableServiceLinks: false  # they would be FAIRMIRROR_* variables that are no settings
      terminationGracePeriodSeconds: {{ $traits.graceSeconds }}
      imagePullSecrets: {{ toJson $.Values.image.pullSecrets }}
      nodeSelector: {{ toJson $values.nodeSelector }}
      tolerations: {{ toJson $values.tolerations }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- $selector | nindent 14 }}
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: {{ $role }}
          image: "{{ required "set image.prefix to where you pushed the images" $.Values.image.prefix }}{{ $role }}:{{ $.Values.image.tag | default $.Chart.AppVersion }}"
          args: [{{ $role }}]
          resources: {{ toJson $values.resources }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          envFrom:
            - configMapRef: {name: {{ $name }}-settings}
            {{- if and $traits.callsModels $.Values.providerSecret }}
            - secretRef: {name: {{ $.Values.providerSecret | quote }}}
            {{- end }}
          env:
            {{- range $traits.secrets }}
            - {name: FAIRMIRROR_{{ upper . }}_FILE, value: /etc/fairmirror/secrets/{{ . }}}
            {{- end }}
            {{- if $tls }}
            - {name: FAIRMIRROR_TLS_CERT_FILE, value: /etc/fairmirror/tls/tls.crt}
            - {name: FAIRMIRROR_TLS_KEY_FILE, value: /etc/fairmirror/tls/tls.key}
            {{- if $.Values.tls.mutual }}
            - {name: FAIRMIRROR_TLS_CLIENT_CA_FILE, value: /etc/fairmirror/tls/ca.crt}
            {{- end }}
            {{- end }}
          {{- with $traits.ports }}
          ports:
            - {name: http, containerPort: {{ .http }}}
            - {name: grpc, containerPort: {{ .grpc }}}
          startupProbe:
            {{ include "fairmirror.probe" (list $ "/healthz") }}
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            {{ include "fairmirror.probe" (list $ "/healthz") }}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            {{ include "fairmirror.probe" (list $ $traits.ready) }}
            periodSeconds: 5
            timeoutSeconds: 5
          {{- end }}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
            - {name: secrets, mountPath: /etc/fairmirror/secrets, readOnly: true}
            {{- if $tls }}
            - {name: tls, mountPath: /etc/fairmirror/tls, readOnly: true}
            {{- end }}
      volumes:
        - name: tmp
          emptyDir: {}
        - name: secrets
          secret:
            secretName: {{ required "set secret to the name of your Secret" $.Values.secret | quote }}
            defaultMode: 288  # 0440
            items:
              {{- range $traits.secrets }}
              - {key: {{ . }}, path: {{ . }}}
              {{- end }}
        {{- if $tls }}
        - name: tls
          secret: {secretName: {{ quote $tls }}, defaultMode: 288}
        {{- end }}
---
apiVersion: v1
kind: ServiceAccount
{{ include "fairmirror.metadata" (list $ $role) }}
  {{- if $traits.callsModels }}
  annotations: {{ toJson $.Values.serviceAccount.annotations }}
  {{- end }}
{{- end }}
