# A playground: the worker, S3, SQS, Prometheus and Grafana, on loopback with dummy keys. See docs/install.md.
name: transfer-worker

services:
  worker:
    build: .
    image: ${WORKER_IMAGE:-transfer-worker}
    depends_on: [s3, sqs]
    read_only: true
    tmpfs: [/tmp]
    mem_limit: 160m
    stop_grace_period: 35s
    environment:
      AWS_ACCESS_KEY_ID: playground
      AWS_SECRET_ACCESS_KEY: playground
      AWS_REGION: us-east-1
      AWS_EC2_METADATA_DISABLED: "true"
      AWS_ENDPOINT_URL_S3: http://s3:9000
    volumes:
      - ./deploy/compose/transfer-worker.yaml:/etc/transfer-worker/transfer-worker.yaml:ro
    ports: ["127.0.0.1:9464:9464"]

  s3:
    image: ${S3_IMAGE:-pgsty/silo:RELEASE.2026-09-03T13-18-01Z}
    entrypoint: [sh, -c, "mkdir -p /data/playground && exec /usr/bin/docker-entrypoint.sh server /data --console-address :9001"]
    environment:
      MINIO_ROOT_USER: playground
      MINIO_ROOT_PASSWORD: playground
    ports: ["127.0.0.1:9000:9000", "127.0.0.1:9001:9001"]

  sqs:
    image: ${SQS_IMAGE:-softwaremill/elasticmq-native:1.6.11}
    volumes:
      - ./deploy/compose/elasticmq.conf:/opt/elasticmq.conf:ro
    ports: ["127.0.0.1:9324:9324"]

  prometheus:
    image: ${PROMETHEUS_IMAGE:-prom/prometheus:v3.5.0}
    volumes:
      - ./grafana/prometheus.yaml:/etc/prometheus/prometheus.yml:ro
      - ./grafana/rules.yaml:/etc/prometheus/rules.yaml:ro
    ports: ["127.0.0.1:9090:9090"]

  grafana:
    image: ${GRAFANA_IMAGE:-grafana/grafana:12.1.0}
    depends_on: [prometheus]
    environment:
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /var/lib/grafana/dashboards/dashboard.json
    volumes:
      - ./grafana/provisioning:/etc/grafana/provisioning:ro
      - ./grafana/dashboard.json:/var/lib/grafana/dashboards/dashboard.json:ro
    ports: ["127.0.0.1:3000:3000"]
