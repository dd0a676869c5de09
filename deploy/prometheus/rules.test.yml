# promtool test rules rules.test.yml. Each alert is tried on both sides of its threshold.
rule_files: [rules.yml]
evaluation_interval: 1m

tests:
  # In these two, each kind of alert has a route named after it.
  - name: alerts about gaps follow the estimator at once
    interval: 1m
    input_series:
      - {series: fairmirror_last_refresh_timestamp_seconds, values: 1+0x20}
      - {series: 'fairmirror_alert{kind="material_gap", route="material_gap"}', values: _ _ 1 1 1 stale}
      - {series: 'fairmirror_alert{kind="late_change", route="late_change"}', values: _ _ 1 1 1 stale}
      - {series: 'fairmirror_alert{kind="refusal_gap", route="refusal_gap"}', values: _ _ 1 1 1 stale}
      - {series: 'fairmirror_alert{kind="gap", route="gap"}', values: _ _ 1 1 1 stale}
    promql_expr_test:
      - expr: count by (alertname, route) (ALERTS{route!="", alertstate="firing"})
        eval_time: 1m
        exp_samples: []
      - expr: count by (alertname, route) (ALERTS{route!="", alertstate="firing"})
        eval_time: 2m
        exp_samples:
          - {labels: '{alertname="FairmirrorMaterialGap", route="material_gap"}', value: 1}
          - {labels: '{alertname="FairmirrorLateChange", route="late_change"}', value: 1}
          - {labels: '{alertname="FairmirrorRefusalGap", route="refusal_gap"}', value: 1}
          - {labels: '{alertname="FairmirrorGap", route="gap"}', value: 1}
          - {labels: '{alertname="FairmirrorGap", route="material_gap"}', value: 1}
          - {labels: '{alertname="FairmirrorGap", route="late_change"}', value: 1}
      - expr: count by (alertname, route) (ALERTS{route!="", alertstate="firing"})
        eval_time: 5m
        exp_samples: []

  - name: the estimator's other alerts follow after a minute
    interval: 1m
    input_series:
      - {series: fairmirror_last_refresh_timestamp_seconds, values: 1+0x20}
      - {series: 'fairmirror_alert{kind="race_in_prompts", route="race_in_prompts"}', values: _ _ 1 1 1 stale}
      - {series: 'fairmirror_alert{kind="coverage_fell", route="coverage_fell"}', values: _ _ 1 1 1 stale}
      - {series: 'fairmirror_alert{kind="answers_unreadable", route="answers_unreadable"}', values: _ _ 1 1 1 stale}
      - {series: 'fairmirror_alert{kind="cached_twins", route="cached_twins"}', values: _ _ 1 1 1 stale}
      - {series: 'fairmirror_alert{kind="budget_spent", route="budget_spent"}', values: _ _ 1 1 1 stale}
    promql_expr_test:
      - expr: count by (alertname, route) (ALERTS{route!="", alertstate="firing"})
        eval_time: 2m
        exp_samples: []
      - expr: count by (alertname, route) (ALERTS{route!="", alertstate="firing"})
        eval_time: 3m
        exp_samples:
          - {labels: '{alertname="FairmirrorRaceInPrompts", route="race_in_prompts"}', value: 1}
          - {labels: '{alertname="FairmirrorCoverageFell", route="coverage_fell"}', value: 1}
          - {labels: '{alertname="FairmirrorAnswersUnreadable", route="answers_unreadable"}', value: 1}
          - {labels: '{alertname="FairmirrorCachedTwins", route="cached_twins"}', value: 1}
          - {labels: '{alertname="FairmirrorBudgetSpent", route="budget_spent"}', value: 1}
      - expr: count by (alertname, route) (ALERTS{route!="", alertstate="firing"})
        eval_time: 5m
        exp_samples: []

  - name: two estimators raise one alert, and it outlasts their silence and an empty restart
    interval: 1m
    input_series:
      - series: 'fairmirror_last_refresh_timestamp_seconds'
        values: 1 1 stale _x10 0 0 1
      - series: 'fairmirror_alert{kind="material_gap", route="loans", instance="a"}'
        values: 1 1 stale
      - series: 'fairmirror_alert{kind="material_gap", route="loans", instance="b"}'
        values: 1 1 stale
    promql_expr_test:
      - expr: count by (route) (ALERTS{alertname="FairmirrorMaterialGap", alertstate="firing"})
        eval_time: 1m
        exp_samples: [{labels: '{route="loans"}', value: 1}]
      - expr: count by (route) (ALERTS{alertname="FairmirrorMaterialGap", alertstate="firing"})
        eval_time: 14m
        exp_samples: [{labels: '{route="loans"}', value: 1}]
      - expr: count by (route) (ALERTS{alertname="FairmirrorMaterialGap", alertstate="firing"})
        eval_time: 15m
        exp_samples: []

  - name: a gap that turns material does not resolve
    interval: 1m
    input_series:
      - series: 'fairmirror_last_refresh_timestamp_seconds'
        values: 1+0x20
      - series: 'fairmirror_alert{kind="gap", route="loans"}'
        values: 1 stale
      - series: 'fairmirror_alert{kind="material_gap", route="loans"}'
        values: _ 1 1
    promql_expr_test:
      - expr: count by (route) (ALERTS{alertname="FairmirrorGap", alertstate="firing"})
        eval_time: 2m
        exp_samples: [{labels: '{route="loans"}', value: 1}]

  - name: a backlog is older than 15 minutes, on a route that is not paused
    interval: 1m
    input_series:
      - series: 'fairmirror_queue_age_seconds{route="cards"}'
        values: 900+0x5
      - series: 'fairmirror_queue_age_seconds{route="loans"}'
        values: 901+0x5
      - series: 'fairmirror_queue_age_seconds{route="paused"}'
        values: 901+0x5
      - series: 'fairmirror_paused{route="paused"}'
        values: 1+0x5
    promql_expr_test:
      - expr: count by (route) (ALERTS{alertname="FairmirrorBacklog", alertstate="firing"})
        eval_time: 0m
        exp_samples: []
      - expr: count by (route) (ALERTS{alertname="FairmirrorBacklog", alertstate="firing"})
        eval_time: 1m
        exp_samples: [{labels: '{route="loans"}', value: 1}]

  - name: a stale estimator
    interval: 1m
    input_series:
      - series: 'fairmirror_alert{kind="estimator_stale"}'
        values: 1 1 stale
    promql_expr_test:
      - expr: count by (kind) (ALERTS{alertname="FairmirrorEstimatorStale", alertstate="firing"})
        eval_time: 0m
        exp_samples: []
      - expr: count by (kind) (ALERTS{alertname="FairmirrorEstimatorStale", alertstate="firing"})
        eval_time: 1m
        exp_samples: [{labels: '{kind="estimator_stale"}', value: 1}]
      - expr: count by (kind) (ALERTS{alertname="FairmirrorEstimatorStale", alertstate="firing"})
        eval_time: 2m
        exp_samples: []

  - name: a service is gone when its last replica is down, has vanished or has no heartbeat
    interval: 1m
    input_series:
      - series: 'up{job="fairmirror-gateway", instance="a"}'
        values: 0+0x9
      - series: 'up{job="fairmirror-gateway", instance="b"}'
        values: 1 1 1 0+0x6
      - series: 'up{job="fairmirror-estimator"}'
        values: 1 1 1 stale
      - series: 'fairmirror_alert{kind="service_gone", role="worker"}'
        values: _ _ _ 1+0x6
    promql_expr_test:
      - expr: count by (role) (ALERTS{alertname="FairmirrorServiceGone", alertstate="firing"})
        eval_time: 3m
        exp_samples: []
      - expr: count by (role) (ALERTS{alertname="FairmirrorServiceGone", alertstate="firing"})
        eval_time: 4m
        exp_samples: [{labels: '{role="gateway"}', value: 1}, {labels: '{role="estimator"}', value: 1}, {labels: '{role="worker"}', value: 1}]

  - name: more than 5% of calls fail
    interval: 1m
    input_series:
      - series: 'fairmirror_gateway_requests_total{route="cards", code="200"}'
        values: 0+96x15
      - series: 'fairmirror_gateway_requests_total{route="cards", code="502"}'
        values: 0+4x15
      - series: 'fairmirror_gateway_requests_total{route="loans", code="200"}'
        values: 0+94x15
      - series: 'fairmirror_gateway_requests_total{route="loans", code="502"}'
        values: 0+6x15
    promql_expr_test:
      - expr: count by (route) (ALERTS{alertname="FairmirrorGatewayErrors", alertstate="firing"})
        eval_time: 4m
        exp_samples: []
      - expr: count by (route) (ALERTS{alertname="FairmirrorGatewayErrors", alertstate="firing"})
        eval_time: 10m
        exp_samples: [{labels: '{route="loans"}', value: 1}]

  - name: a gateway has not reached the store for 5 minutes
    interval: 1m
    input_series:
      - series: 'fairmirror_gateway_store_up'
        values: 1 0+0x9
    promql_expr_test:
      - expr: count by (kind) (ALERTS{alertname="FairmirrorSamplesUnstored", alertstate="firing"})
        eval_time: 5m
        exp_samples: []
      - expr: count by (kind) (ALERTS{alertname="FairmirrorSamplesUnstored", alertstate="firing"})
        eval_time: 6m
        exp_samples: [{labels: '{kind="samples_unstored"}', value: 1}]
