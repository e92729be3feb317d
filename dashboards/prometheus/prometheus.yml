# For Prometheus 2.42 and later. Paths are relative to this file.
global:
  scrape_interval: 10s  # Grafana's data source states this too, as timeInterval
  evaluation_interval: 5s

rule_files:
  - alerts.yml

alerting:
  alertmanagers:
    - file_sd_configs:
        - files:
            - alertmanagers.yml

scrape_configs:
  - job_name: farm
    file_sd_configs:
      - files:
          - targets.yml
