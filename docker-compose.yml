# `docker compose up -d`, then open http://127.0.0.1:3000. This runs the demo until a file .env beside
# this one names your folder and its owner, as docs/reference/deploying.md describes:
#
#   FARM_DIR=/home/me/my-farm
#   FARM_USER=1000:1000

services:
  farm:
    build: .
    user: ${FARM_USER:-1000:1000}
    environment:
      FARM_COMMAND: ${FARM_DIR:+run}
      FARM_METRICS: 0.0.0.0:9464
    env_file:
      - path: ${FARM_DIR:-.}/farm.env
        required: false
    volumes:
      - ${FARM_DIR:-demo}:/farm
    extra_hosts:
      - host.docker.internal:host-gateway
    init: true
    # Logging everyone off and closing the history can take 50 s.
    stop_grace_period: 60s
    restart: unless-stopped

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
      - ./dashboards/prometheus:/etc/prometheus:ro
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
      - ./dashboards/grafana/provisioning/datasources:/etc/grafana/provisioning/datasources:ro
      - ./dashboards/grafana/provisioning/dashboards:/etc/grafana/provisioning/dashboards:ro
      - ./dashboards/grafana/dashboards:/etc/grafana/dashboards:ro
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:3000/api/health"]
      interval: 10s
      start_period: 60s
    depends_on: [prometheus]
    restart: unless-stopped

  # Optional. Copy a sample in ./dashboards/alertmanager to alertmanager.yml there, then add `--profile alerts` before `up`.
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
      - ./dashboards/alertmanager:/etc/alertmanager:ro
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:9093/-/ready"]
      interval: 10s
      start_period: 60s
    restart: unless-stopped

volumes:
  alertmanager:
  demo:
  grafana:
  prometheus:
