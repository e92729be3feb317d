# Where Prometheus sends alerts. While nothing answers there, it only logs that.
- targets: ["alertmanager:9093"]
