# Prometheus and Grafana for a farm on this host: `docker compose up -d`, then open http://127.0.0.1:3000.
# Docker Desktop's containers know the host by another name, so they get a list of targets of their own.

services:
  prometheus:
    image: prom/prometheus:v3.5.0
    command:
      - --config.file=/etc/prometheus/prometheus.yml
      - --storage.tsdb.path=/prometheus
      - --web.listen-address=0.0.0.0:9090
    ports:
      - 127.0.0.1:${PROMETHEUS_PORT:-9090}:9090
    volumes:
      - prometheus:/prometheus
      - ./prometheus:/etc/prometheus:ro
      - ./desktop-targets.yml:/etc/prometheus/targets.yml:ro
      - ./desktop-alertmanagers.yml:/etc/prometheus/alertmanagers.yml:ro
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:9090/-/ready"]
      interval: 10s
      start_period: 60s
    restart: unless-stopped

  grafana:
    image: grafana/grafana:12.1.1
    environment:
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_AUTH_ANONYMOUS_ORG_ROLE: Viewer
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/farm.json
      GF_SERVER_HTTP_ADDR: 0.0.0.0
      GF_SERVER_HTTP_PORT: "3000"
      PROMETHEUS_URL: http://prometheus:9090
    ports:
      - 127.0.0.1:${GRAFANA_PORT:-3000}:3000
    volumes:
      - grafana:/var/lib/grafana
      - ./grafana/provisioning/datasources:/etc/grafana/provisioning/datasources:ro
      - ./grafana/provisioning/dashboards:/etc/grafana/provisioning/dashboards:ro
      - ./grafana/dashboards:/etc/grafana/dashboards:ro
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:3000/api/health"]
      interval: 10s
      start_period: 60s
    depends_on: [prometheus]
    restart: unless-stopped

  # Optional. Copy a sample in ./alertmanager to alertmanager.yml there, then add `--profile alerts` before `up`.
  alertmanager:
    image: prom/alertmanager:v0.28.1
    profiles: [alerts]
    command:
      - --config.file=/etc/alertmanager/alertmanager.yml
      - --storage.path=/alertmanager
      - --web.listen-address=0.0.0.0:9093
      - --cluster.listen-address=
    ports:
      - 127.0.0.1:${ALERTMANAGER_PORT:-9093}:9093
    volumes:
      - alertmanager:/alertmanager
      - ./alertmanager:/etc/alertmanager:ro
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:9093/-/ready"]
      interval: 10s
      start_period: 60s
    restart: unless-stopped

volumes:
  alertmanager:
  grafana:
  prometheus:
