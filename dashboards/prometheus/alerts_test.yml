# Each test has a series that must fire, and others that come close and must not.
rule_files:
  - alerts.yml
evaluation_interval: 1m

tests:
  - name: A farm is gone after a minute, but not for one missed scrape
    interval: 1m
    input_series:
      - {series: 'up{job="farm", farm="home", instance="farm:9464"}', values: 1 0 0 1}
      - {series: 'up{job="farm", farm="away", instance="away:9464"}', values: 1 1 0 1}
      - {series: 'up{job="other"}', values: 0x3}
    alert_rule_test:
      - {alertname: FarmGone, eval_time: 1m}
      - alertname: FarmGone
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: critical, job: farm, farm: home, instance: "farm:9464"}
            exp_annotations:
              summary: The farm "home" does not answer
              description: It has stopped, or Prometheus cannot reach farm:9464. Try `farm status`.
      - {alertname: FarmGone, eval_time: 3m}

  - name: An account is down after 5 minutes, unless it came back or is not wanted
    interval: 1m
    input_series:
      - {series: 'farm_session_wanted{farm="home", account="orla"}', values: 1x6}
      - {series: 'farm_session_online{farm="home", account="orla"}', values: 1 0x5}
      - {series: 'farm_session_problem{farm="home", account="orla", problem="wrong_password"}', values: _ 1x5}
      - {series: 'farm_session_problem{farm="away", account="orla", problem="logging_in"}', values: _ 1x5}
      - {series: 'farm_session_wanted{farm="away", account="orla"}', values: 1x6}
      - {series: 'farm_session_online{farm="away", account="orla"}', values: 1 0 0 0 1 0 0}
      - {series: 'farm_session_wanted{farm="home", account="resting"}', values: 0x6}
      - {series: 'farm_session_online{farm="home", account="resting"}', values: 0x6}
    alert_rule_test:
      - {alertname: AccountDown, eval_time: 5m}
      - alertname: AccountDown
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, farm: home, account: orla}
            exp_annotations:
              summary: orla is down or has failed
              description: It has been wanted but out of the world for 5 minutes (wrong_password). Try `farm why orla`.

  - name: Five logins in 15 minutes are a loop, but not four, nor a restart of the farm
    interval: 1m
    input_series:
      - {series: 'farm_session_logins_total{account="orla"}', values: 1x5 2 3 4 5 6x20}
      - {series: 'farm_session_logins_total{account="unlucky"}', values: 1x5 2 3 4 5x21}
      - {series: 'farm_session_logins_total{account="restarted"}', values: 40x7 0 1x21}
    alert_rule_test:
      - alertname: RelogLoop
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, account: orla}
            exp_annotations:
              summary: orla keeps logging in again
              description: It entered the world 5 times or more in 15 minutes. Try `farm why orla`.
      - {alertname: RelogLoop, eval_time: 30m}

  - name: A minute in portal space is stuck, but passing through is not
    interval: 1m
    input_series:
      - {series: 'farm_session_state{account="orla", state="portal"}', values: 1 1 stale}
      - {series: 'farm_session_state{account="quick", state="portal"}', values: 1 stale}
      - {series: 'farm_session_state{account="settled", state="in_world"}', values: 1x2}
    alert_rule_test:
      - {alertname: StuckInPortal, eval_time: 0m}
      - alertname: StuckInPortal
        eval_time: 1m
        exp_alerts:
          - exp_labels: {severity: warning, account: orla, state: portal}
            exp_annotations:
              summary: orla is stuck in portal space
              description: It has been there for a minute. The farm reconnects it after two.
      - {alertname: StuckInPortal, eval_time: 2m}

  - name: A fellowship is short after 5 minutes, unless it was repaired or is not wanted
    interval: 1m
    input_series:
      - {series: 'farm_fellowship_wanted{fellowship="red"}', values: 9x6}
      - {series: 'farm_fellowship_members{fellowship="red"}', values: 9 7x5}
      - {series: 'farm_fellowship_wanted{fellowship="repaired"}', values: 9x6}
      - {series: 'farm_fellowship_members{fellowship="repaired"}', values: 9 0 8 9x3}
      - {series: 'farm_fellowship_wanted{fellowship="idle"}', values: 0x6}
      - {series: 'farm_fellowship_members{fellowship="idle"}', values: 0x6}
    alert_rule_test:
      - {alertname: FellowshipShort, eval_time: 5m}
      - alertname: FellowshipShort
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, fellowship: red}
            exp_annotations:
              summary: The fellowship red is 2 short
              description: It has lacked members for 5 minutes. Try `farm why fellowship:red`.

  - name: Resends of both causes count against the packets sent, and an idle farm has no ratio
    interval: 1m
    input_series:
      - {series: 'farm_resends_total{farm="lossy", cause="nak"}', values: 0+40x15}
      - {series: 'farm_resends_total{farm="lossy", cause="timeout"}', values: 0+40x15}
      - {series: 'farm_packets_total{farm="lossy", direction="out"}', values: 0+1000x15}
      - {series: 'farm_packets_total{farm="lossy", direction="in"}', values: 0+9000x15}
      - {series: 'farm_resends_total{farm="fair", cause="nak"}', values: 0+40x15}
      - {series: 'farm_packets_total{farm="fair", direction="out"}', values: 0+1000x15}
      - {series: 'farm_resends_total{farm="idle", cause="nak"}', values: 7x15}
      - {series: 'farm_packets_total{farm="idle", direction="out"}', values: 9x15}
    alert_rule_test:
      - {alertname: HighResendRatio, eval_time: 10m}
      - alertname: HighResendRatio
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, farm: lossy}
            exp_annotations:
              summary: 8% of the packets sent are resends
              description: The network loses packets, or the server is too busy to answer in time.

  - name: History is behind when the lag lasts, but not for one slow write
    interval: 1m
    input_series:
      - {series: 'farm_history_lag_seconds{farm="home"}', values: 0 40 100 0}
      - {series: 'farm_history_lag_seconds{farm="away"}', values: 0 2 40 0}
    alert_rule_test:
      - {alertname: HistoryBehind, eval_time: 1m}
      - alertname: HistoryBehind
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: warning, farm: home}
            exp_annotations:
              summary: History is 1m 40s behind
              description: The disk may be full or slow, or another program holds the database locked.
      - {alertname: HistoryBehind, eval_time: 3m}

  - name: A farm has stalled when one turn goes on and on, but not for a slow one
    interval: 1m
    input_series:
      - {series: 'farm_dispatcher_stalled_seconds{farm="home"}', values: 0 15 75 0}
      - {series: 'farm_dispatcher_stalled_seconds{farm="busy"}', values: 0.001 3 0.4 0}
    alert_rule_test:
      - {alertname: FarmStalled, eval_time: 0m}
      - alertname: FarmStalled
        eval_time: 1m
        exp_alerts:
          - exp_labels: {severity: critical, farm: home}
            exp_annotations:
              summary: The farm "home" has stalled
              description: It has served no session for 15s, and the server drops them after a minute. Restart it.
      - {alertname: FarmStalled, eval_time: 3m}
