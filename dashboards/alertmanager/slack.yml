# Sends the farm's alerts to Slack. Copy this file to alertmanager.yml, beside it, and put your webhook's URL into the copy.
# The URL is a secret: Git ignores the copy, but not this sample. For Alertmanager 0.25 and later.
templates:
  - messages.tmpl

route:
  receiver: slack
  # A server's outage is then one message, and not one for each account.
  group_by: [farm, alertname]
  group_wait: 30s
  group_interval: 5m
  repeat_interval: 12h

receivers:
  - name: slack
    slack_configs:
      - api_url: https://hooks.slack.com/services/YOUR/WEBHOOK
        send_resolved: true
        title: '{{ template "slack.farm.title" . }}'
        title_link: ""
        fallback: '{{ template "slack.farm.title" . }}'
        text: '{{ template "slack.farm.text" . }}'
        # Slack formats the fields named here, and this one is empty. An empty list would mean the text too.
        mrkdwn_in: [pretext]
