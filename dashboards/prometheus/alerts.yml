# Every rule works at either metrics_detail. After an edit: promtool test rules alerts_test.yml
groups:
  - name: farm
    rules:
      - alert: FarmGone
        expr: up{job="farm"} == 0
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: The farm "{{ $labels.farm }}" does not answer
          description: It has stopped, or Prometheus cannot reach {{ $labels.instance }}. Try `farm status`.

      # Every other series stands still during a stall, so no other alert would fire.
      - alert: FarmStalled
        expr: farm_dispatcher_stalled_seconds > 10
        labels:
          severity: critical
        annotations:
          summary: The farm "{{ $labels.farm }}" has stalled
          description: It has served no session for {{ $value | humanizeDuration }}, and the server drops them after a minute. Restart it.

      # A failed account stays wanted, so this covers it.
      - alert: AccountDown
        expr: farm_session_wanted - farm_session_online > 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.account }} is down or has failed"
          # As a label, the problem would start the 5 minutes anew whenever it changes.
          description: >-
            It has been wanted but out of the world for 5 minutes
            {{- range printf "farm_session_problem{farm=%q, account=%q}" $labels.farm $labels.account | query }}
            ({{ .Labels.problem }}){{ end }}. Try `farm why {{ $labels.account }}`.

      - alert: RelogLoop
        expr: increase(farm_session_logins_total[15m]) > 4.5
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.account }} keeps logging in again"
          description: It entered the world 5 times or more in 15 minutes. Try `farm why {{ $labels.account }}`.

      # The farm itself reconnects after 2 minutes in portal space, so a longer wait would never fire.
      - alert: StuckInPortal
        expr: farm_session_state{state="portal"} == 1
        for: 1m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.account }} is stuck in portal space"
          description: It has been there for a minute. The farm reconnects it after two.

      - alert: FellowshipShort
        expr: farm_fellowship_wanted - farm_fellowship_members > 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: The fellowship {{ $labels.fellowship }} is {{ $value }} short
          description: It has lacked members for 5 minutes. Try `farm why fellowship:{{ $labels.fellowship }}`.

      - alert: HighResendRatio
        expr: >-
          sum by (farm) (rate(farm_resends_total[5m]))
          / sum by (farm) (rate(farm_packets_total{direction="out"}[5m]))
          > 0.05
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "{{ $value | humanizePercentage }} of the packets sent are resends"
          description: The network loses packets, or the server is too busy to answer in time.

      - alert: HistoryBehind
        expr: farm_history_lag_seconds > 30
        for: 1m
        labels:
          severity: warning
        annotations:
          summary: History is {{ $value | humanizeDuration }} behind
          description: The disk may be full or slow, or another program holds the database locked.
