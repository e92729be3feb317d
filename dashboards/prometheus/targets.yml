# One entry per farm, each with its own `farm` label. Prometheus notices edits by itself.
- targets: ["farm:9464"]
  labels:
    farm: farm
