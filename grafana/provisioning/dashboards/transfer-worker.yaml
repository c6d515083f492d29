apiVersion: 1
providers:
  - name: transfer-worker
    type: file
    options:
      path: /var/lib/grafana/dashboards
