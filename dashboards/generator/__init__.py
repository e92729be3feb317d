"""Builds the JSON in dashboards/grafana/dashboards. `make dashboards` runs it."""
