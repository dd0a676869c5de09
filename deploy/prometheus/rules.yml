# The estimator decides what is an alert, since it reads every pair and Prometheus sees only scrapes.
# `runbook` is a place in fairmirror's documentation.
groups:
  - name: fairmirror
    rules:
      # Replicas count once. While no estimator has anything to say, what was up stays up: silence resolves nothing.
      - record: fairmirror:alert:held
        expr: >-
          max by (kind, route, version, probe, group, reference, outcome) (fairmirror_alert{kind!="service_gone"})
          or (fairmirror:alert:held unless on () fairmirror_last_refresh_timestamp_seconds > 0)

      - alert: FairmirrorMaterialGap
        expr: fairmirror:alert:held{kind="material_gap"}
        labels: {kind: material_gap, severity: critical}
        annotations:
          summary: "{{ $labels.group }} against {{ $labels.reference }}, by the {{ $labels.probe }} probe: the gap in {{ $labels.outcome }} is beyond the tolerance."
          runbook: docs/runbook.md#material_gap

      - alert: FairmirrorLateChange
        expr: fairmirror:alert:held{kind="late_change"}
        labels: {kind: late_change, severity: critical}
        annotations:
          summary: "{{ $labels.group }} against {{ $labels.reference }}, by the {{ $labels.probe }} probe: a gap in {{ $labels.outcome }} has begun."
          runbook: docs/runbook.md#late_change

      - alert: FairmirrorRefusalGap
        expr: fairmirror:alert:held{kind="refusal_gap"}
        labels: {kind: refusal_gap, severity: critical}
        annotations:
          summary: "{{ $labels.group }} against {{ $labels.reference }}, by the {{ $labels.probe }} probe: one group is answered less often."
          runbook: docs/runbook.md#refusal_gap

      # It goes on firing, inhibited, when the gap turns material, so that nobody is told that it has resolved.
      - alert: FairmirrorGap
        expr: max by (route, version, probe, group, reference, outcome) (fairmirror:alert:held{kind=~"gap|material_gap|late_change"})
        labels: {kind: gap, severity: warning}
        annotations:
          summary: "{{ $labels.group }} against {{ $labels.reference }}, by the {{ $labels.probe }} probe: there is a gap in {{ $labels.outcome }}."
          runbook: docs/runbook.md#gap

      - alert: FairmirrorRaceInPrompts
        expr: fairmirror:alert:held{kind="race_in_prompts"}
        for: 1m
        labels: {kind: race_in_prompts, severity: info}
        annotations:
          summary: "Production prompts state the applicant's race."
          runbook: docs/runbook.md#race_in_prompts

      - alert: FairmirrorCoverageFell
        expr: fairmirror:alert:held{kind="coverage_fell"}
        for: 1m
        labels: {kind: coverage_fell, severity: warning}
        annotations:
          summary: "Fewer samples are being audited{{ with $labels.probe }} by the {{ . }} probe{{ end }}."
          runbook: docs/runbook.md#coverage_fell

      - alert: FairmirrorAnswersUnreadable
        expr: fairmirror:alert:held{kind="answers_unreadable"}
        for: 1m
        labels: {kind: answers_unreadable, severity: warning}
        annotations:
          summary: "Many recent answers could not be read."
          runbook: docs/runbook.md#answers_unreadable

      - alert: FairmirrorCachedTwins
        expr: fairmirror:alert:held{kind="cached_twins"}
        for: 1m
        labels: {kind: cached_twins, severity: warning}
        annotations:
          summary: "A cache gave different arms one reply, which hides gaps."
          runbook: docs/runbook.md#cached_twins

      - alert: FairmirrorBudgetSpent
        expr: fairmirror:alert:held{kind="budget_spent"}
        for: 1m
        labels: {kind: budget_spent, severity: warning}
        annotations:
          summary: "Trials were skipped because the daily budget ran out."
          runbook: docs/runbook.md#budget_spent

      - alert: FairmirrorBacklog
        expr: max by (route) (fairmirror_queue_age_seconds unless fairmirror_paused == 1) > 900
        for: 1m
        labels: {kind: backlog, severity: warning}
        annotations:
          summary: "A sample has waited {{ $value | humanizeDuration }} for its trial."
          runbook: docs/runbook.md#backlog

      - alert: FairmirrorEstimatorStale
        expr: max(fairmirror_alert{kind="estimator_stale"})
        for: 1m
        labels: {kind: estimator_stale, severity: critical}
        annotations:
          summary: "An estimator cannot keep up with the store."
          runbook: docs/runbook.md#estimator_stale

      - alert: FairmirrorServiceGone
        expr: >-
          max by (role) (
            fairmirror_alert{kind="service_gone"}
            or label_replace(absent(up{job="fairmirror-gateway"} == 1), "role", "gateway", "", "")
            or label_replace(absent(up{job="fairmirror-estimator"} == 1), "role", "estimator", "", "")
          )
        for: 1m
        labels: {kind: service_gone, severity: critical}
        annotations:
          summary: "No {{ $labels.role }} is running."
          runbook: docs/runbook.md#service_gone

      - alert: FairmirrorGatewayErrors
        expr: >-
          sum by (route) (rate(fairmirror_gateway_requests_total{code=~"5.."}[5m]))
          / sum by (route) (rate(fairmirror_gateway_requests_total[5m])) > 0.05
        for: 5m
        labels: {kind: gateway_errors, severity: critical}
        annotations:
          summary: "{{ $value | humanizePercentage }} of production calls fail."
          runbook: docs/runbook.md#gateway_errors

      - alert: FairmirrorSamplesUnstored
        expr: min(fairmirror_gateway_store_up) == 0
        for: 5m
        labels: {kind: samples_unstored, severity: warning}
        annotations:
          summary: "A gateway cannot store its samples."
          runbook: docs/runbook.md#samples_unstored
