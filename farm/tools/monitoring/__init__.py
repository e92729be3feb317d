"""Provides Prometheus, Grafana and Compose files for a farm that runs on the host."""
