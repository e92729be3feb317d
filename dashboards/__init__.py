"""Monitoring files for Prometheus and Grafana, and the generator of the dashboards among them."""
