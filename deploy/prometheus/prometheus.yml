global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - rules.yml

alerting:
  alertmanagers:
    - static_configs:
        - targets: ["alertmanager:9093"]

# The rules know a service by its job's name.
scrape_configs:
  - job_name: fairmirror-gateway
    authorization:
      credentials_file: /run/secrets/caller_key
    static_configs:
      - targets: ["gateway:8080"]
  - job_name: fairmirror-estimator
    authorization:
      credentials_file: /run/secrets/auditor_key
    static_configs:
      - targets: ["estimator:9464"]
