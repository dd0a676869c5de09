route:
  receiver: webhook
  group_by: [alertname, route, version]
  group_wait: 30s
  group_interval: 5m
  repeat_interval: 24h

inhibit_rules:
  - source_matchers: ['kind =~ "material_gap|late_change"']
    target_matchers: ['kind = "gap"']
    equal: [route, version, probe, group, reference, outcome]

receivers:
  - name: webhook
    # Any receiver of Slack's incoming webhooks will do: Slack, Mattermost, Rocket.Chat.
    slack_configs:
      - api_url_file: /run/secrets/webhook_url
        send_resolved: true
        title: "[{{ .Status }}] {{ .CommonLabels.alertname }}"
        # A version holds a caller's label, which must not become a link or a mention.
        text: |-
          {{ with .CommonLabels.route }}Route {{ . }}{{ end }}
          {{- with .CommonLabels.version }}, version {{ reReplaceAll "[<>&]" "_" . }}{{ end }}
          {{ range .Alerts }}[{{ .Status }}] {{ .Annotations.summary }}
          {{ end }}What to do: {{ .CommonAnnotations.runbook }}
        fallback: "[{{ .Status }}] {{ .CommonLabels.alertname }}"
