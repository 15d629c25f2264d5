apiVersion: 1
providers:
  - name: keelwatch
    folder: Keelwatch
    type: file
    options: {path: /opt/keelwatch/share/keelwatch/monitoring/grafana/dashboards}
