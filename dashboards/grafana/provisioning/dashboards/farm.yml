apiVersion: 1
providers:
  - name: acfarm
    folder: acfarm
    type: file
    options:
      path: /etc/grafana/dashboards
