# In this folder: docker compose up --build --detach
name: fairmirror

x-confined: &confined
  restart: unless-stopped
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging: {driver: local}  # unlike the default, it rotates
  depends_on:
    secrets: {condition: service_completed_successfully}

x-build: &build
  context: ../..
  dockerfile: deploy/Dockerfile

x-settings: &settings
  FAIRMIRROR_CONFIG: /etc/fairmirror.toml
  FAIRMIRROR_DATABASE_URL_FILE: /run/secrets/database_url
  FAIRMIRROR_HOST: 0.0.0.0
  # Nothing is encrypted, but nothing leaves this machine while the ports are published on loopback.
  FAIRMIRROR_TLS_BY_MESH: "true"

x-service: &service
  <<: *confined
  init: true
  networks: [default, store]
  stop_grace_period: 30s
  depends_on:
    postgres: {condition: service_healthy}

services:
  # Fills one volume for each service, so that none can read another's secrets.
  secrets:
    <<: *confined
    restart: "no"
    depends_on: {}
    build: {<<: *build, target: worker}
    user: root
    network_mode: none
    entrypoint: [python3, /make_secrets.py, /secrets]
    environment: [ALERT_WEBHOOK_URL]
    volumes:
      - ./make_secrets.py:/make_secrets.py:ro
      - gateway-secrets:/secrets/gateway
      - worker-secrets:/secrets/worker
      - estimator-secrets:/secrets/estimator
      - postgres-secrets:/secrets/postgres
      - prometheus-secrets:/secrets/prometheus
      - alertmanager-secrets:/secrets/alertmanager
      - grafana-secrets:/secrets/grafana

  gateway:
    <<: *service
    build: {<<: *build, target: gateway}
    environment:
      <<: *settings
      FAIRMIRROR_CALLER_KEYS_FILE: /run/secrets/caller_key
    env_file: &provider-keys [{path: providers.env, required: false}]
    volumes:
      - ./fairmirror.toml:/etc/fairmirror.toml:ro
      - gateway-secrets:/run/secrets:ro
      - store-key:/var/lib/fairmirror
    ports: ["127.0.0.1:8080:8080", "127.0.0.1:50051:50051"]
    stop_grace_period: 630s  # longer than drain_timeout
    healthcheck:
      test: [CMD, python3, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8080/readyz')"]
      interval: 10s
      start_period: 60s

  worker:
    <<: *service
    build: {<<: *build, target: worker}
    environment: *settings
    env_file: *provider-keys
    volumes:
      - ./fairmirror.toml:/etc/fairmirror.toml:ro
      - worker-secrets:/run/secrets:ro
      - store-key:/var/lib/fairmirror

  estimator:
    <<: *service
    build: {<<: *build, target: estimator}
    environment:
      <<: *settings
      FAIRMIRROR_AUDITOR_KEYS_FILE: /run/secrets/auditor_key
    volumes:
      - ./fairmirror.toml:/etc/fairmirror.toml:ro
      - estimator-secrets:/run/secrets:ro
      - store-key:/var/lib/fairmirror
    ports: ["127.0.0.1:9464:9464", "127.0.0.1:50052:50052"]
    healthcheck:
      test: [CMD, python3, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:9464/healthz')"]
      interval: 10s
      start_period: 60s

  underwriter:
    <<: *confined
    build: {<<: *build, target: worker}
    command: [underwriter, --host=0.0.0.0]

  postgres:
    <<: *confined
    image: postgres:15-bookworm
    user: postgres
    networks: [store]
    environment:
      POSTGRES_USER: fairmirror
      POSTGRES_PASSWORD_FILE: /run/secrets/password
    tmpfs: [/tmp, "/run/postgresql:mode=1777"]
    volumes:
      - postgres-secrets:/run/secrets:ro
      - postgres-data:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, since the server that first sets up the database answers on its socket alone.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=fairmirror]
      interval: 2s
      start_period: 60s

  # Prometheus and Alertmanager hold findings and ask for no key, so neither is published.
  prometheus:
    <<: *confined
    image: prom/prometheus:v3.5.0
    command:
      - --config.file=/etc/prometheus/prometheus.yml
      - --storage.tsdb.path=/prometheus
      - --storage.tsdb.retention.time=90d
    volumes:
      - ../prometheus:/etc/prometheus:ro
      - prometheus-secrets:/run/secrets:ro
      - prometheus-data:/prometheus

  alertmanager:
    <<: *confined
    image: prom/alertmanager:v0.28.1
    command:
      - --config.file=/etc/alertmanager/alertmanager.yml
      - --storage.path=/alertmanager
      - --cluster.listen-address=
    volumes:
      - ../alertmanager:/etc/alertmanager:ro
      - alertmanager-secrets:/run/secrets:ro
      - alertmanager-data:/alertmanager

  grafana:
    <<: *confined
    image: grafana/grafana:12.1.1
    environment:
      GF_SECURITY_ADMIN_PASSWORD__FILE: /run/secrets/password
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_PLUGINS_PREINSTALL_DISABLED: "true"
    volumes:
      - ../grafana/provisioning:/etc/grafana/provisioning:ro
      - ../grafana/dashboards:/var/lib/grafana/dashboards:ro
      - grafana-secrets:/run/secrets:ro
      - grafana-data:/var/lib/grafana
    ports: ["127.0.0.1:3000:3000"]

networks:
  store: {internal: true}

volumes:
  store-key:  # made by the first service to open the store, which is unreadable without it
  postgres-data:
  prometheus-data:
  alertmanager-data:
  grafana-data:
  gateway-secrets:
  worker-secrets:
  estimator-secrets:
  postgres-secrets:
  prometheus-secrets:
  alertmanager-secrets:
  grafana-secrets:
