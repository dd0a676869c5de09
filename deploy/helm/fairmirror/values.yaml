image:
  # Required. The images are <prefix>gateway, <prefix>worker and <prefix>estimator.
  prefix: ""
  tag: ""  # the chart's appVersion if empty
  pullSecrets: []

# Required: a Secret of yours with key, database_url, caller_keys and auditor_keys.
secret: ""
# A Secret of variables such as OPENAI_API_KEY, for gateways and workers.
providerSecret: ""
# Whether the estimator posts its own notices, to webhook_url in the Secret.
webhook: false

# As in fairmirror.toml. At least one route is required. No secret belongs here.
settings:
  routes: []
  drain_delay: 5  # a stopping gateway serves on while the cluster takes it out of the Service
  drain_timeout: 600

# Required: either secret or byMesh.
tls:
  secret: ""  # with tls.crt and tls.key
  mutual: false  # clients need a certificate signed by ca.crt in that Secret
  byMesh: false  # a service mesh encrypts for you

serviceAccount:
  annotations: {}  # for a cloud's workload identity

gateway:
  replicas: 2  # the least, with autoscaling
  autoscaling: {enabled: true, maxReplicas: 10, cpuPercent: 70}
  # Each service is one event loop, so it cannot use much over a core. A CPU limit would only add latency.
  resources:
    requests: {cpu: 500m, memory: 384Mi}
    limits: {memory: 1Gi}
  podAnnotations: {}
  podLabels: {}
  nodeSelector: {}
  tolerations: []

worker:
  replicas: 1
  autoscaling: {enabled: false, maxReplicas: 4, cpuPercent: 70}
  resources:
    requests: {cpu: 250m, memory: 384Mi}
    limits: {memory: 1Gi}
  podAnnotations: {}
  podLabels: {}
  nodeSelector: {}
  tolerations: []

estimator:
  replicas: 1
  # Every estimator reads the whole ledger, so a second adds availability and no capacity.
  resources:
    requests: {cpu: 250m, memory: 512Mi}
    limits: {memory: 4Gi}
  podAnnotations: {}
  podLabels: {}
  nodeSelector: {}
  tolerations: []

# Each list holds NetworkPolicy peers, and an empty one admits nobody.
networkPolicy:
  enabled: true
  callers: [{podSelector: {}}]
  auditors: [{podSelector: {}}]
  prometheus: [{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: monitoring}}}]
  # NetworkPolicy egress rules for the database, the providers and the webhook. With any, only they and DNS are allowed.
  egress: []

# Needs the Prometheus Operator, and prometheus_caller_key and prometheus_auditor_key in the Secret.
monitoring:
  enabled: false
  labels: {}  # what your Prometheus selects ServiceMonitors and PrometheusRules by
  tlsConfig: {}  # the ServiceMonitors' own field, needed with tls.secret
  dashboardLabels: {grafana_dashboard: "1"}
