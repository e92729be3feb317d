# Sends the farm's alerts to Discord. Copy this file to alertmanager.yml, beside it, and put your webhook's URL into the copy.
# The URL is a secret: Git ignores the copy, but not this sample. For Alertmanager 0.25 and later.
templates:
  - messages.tmpl

route:
  receiver: discord
  # A server's outage is then one message, and not one for each account.
  group_by: [farm, alertname]
  group_wait: 30s
  group_interval: 5m
  repeat_interval: 12h

receivers:
  - name: discord
    discord_configs:
      - webhook_url: https://discord.com/api/webhooks/YOUR/WEBHOOK
        send_resolved: true
        title: '{{ template "discord.farm.title" . }}'
        message: '{{ template "discord.farm.text" . }}'
