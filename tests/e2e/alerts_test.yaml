# For promtool: each alert is silent at 30 minutes, and fires at 60.
rule_files: [../../manifests/monitoring/alerts.yaml]
tests:
  - interval: 1m
    input_series:
      - {series: 'muster_leader{pod="a"}', values: 1+0x30 0+0x60}
      - {series: 'muster_leader{pod="b"}', values: 0+0x90}
    alert_rule_test:
      - {eval_time: 30m, alertname: MusterHasNoLeader}
      - eval_time: 60m
        alertname: MusterHasNoLeader
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: No replica of Muster is scheduling.}
  - interval: 1m
    input_series:
      - {series: 'muster_writes_total{kind="bind",outcome="done"}', values: 0+60x90}
      - {series: 'muster_writes_total{kind="bind",outcome="refused"}', values: 0+1x30 60+60x60}
    alert_rule_test:
      - {eval_time: 30m, alertname: MusterWritesFail}
      - eval_time: 60m
        alertname: MusterWritesFail
        exp_alerts:
          - exp_labels: {severity: warning, kind: bind}
            exp_annotations: {summary: Over a tenth of Muster's bind writes fail.}
  - interval: 1m
    input_series:
      - {series: 'muster_writes_total{kind="bind",outcome="throttled"}', values: 0+1x30 600+600x60}
    alert_rule_test:
      - {eval_time: 30m, alertname: MusterIsThrottled}
      - eval_time: 60m
        alertname: MusterIsThrottled
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: The API server keeps answering Muster with 429.}
  - interval: 1m
    input_series:
      - {series: 'muster_session_duration_seconds_bucket{le="1"}', values: 0+60x30 1800+0x60}
      - {series: 'muster_session_duration_seconds_bucket{le="3"}', values: 0+60x90}
      - {series: 'muster_session_duration_seconds_bucket{le="+Inf"}', values: 0+60x90}
    alert_rule_test:
      - {eval_time: 30m, alertname: MusterSessionsAreSlow}
      - eval_time: 60m
        alertname: MusterSessionsAreSlow
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: One session in ten takes over a second.}
  - interval: 1m
    input_series:
      - {series: 'muster_degraded_jobs', values: 0+0x20 1+0x70}
    alert_rule_test:
      - {eval_time: 30m, alertname: MusterGangIsDegraded}
      - eval_time: 60m
        alertname: MusterGangIsDegraded
        exp_alerts:
          - exp_labels: {severity: info}
            exp_annotations: {summary: A gang has lost members and still holds its room.}
