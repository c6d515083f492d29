# Prometheus's config in compose.yaml.
global:
  scrape_interval: 15s
  evaluation_interval: 15s
rule_files:
  - /etc/prometheus/rules.yaml
scrape_configs:
  - job_name: transfer-worker
    static_configs:
      - targets: [worker:9464]
