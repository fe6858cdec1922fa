# Prometheus rules. docs/operations.md says what to do about each alert.
groups:
  - name: muster
    rules:
      - alert: MusterHasNoLeader
        expr: absent(muster_leader == 1)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No replica of Muster is scheduling.
      - alert: MusterWritesFail
        expr: >-
          sum by (kind) (rate(muster_writes_total{outcome=~"refused|unknown", kind!="rehearse"}[5m]))
          / sum by (kind) (rate(muster_writes_total[5m])) > 0.1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Over a tenth of Muster's {{ $labels.kind }} writes fail.
      - alert: MusterIsThrottled
        expr: sum(rate(muster_writes_total{outcome="throttled"}[5m])) > 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The API server keeps answering Muster with 429.
      - alert: MusterSessionsAreSlow
        expr: >-
          histogram_quantile(0.9, sum by (le) (rate(muster_session_duration_seconds_bucket[10m]))) > 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: One session in ten takes over a second.
      - alert: MusterGangIsDegraded
        expr: max(muster_degraded_jobs) > 0
        for: 30m
        labels: {severity: info}
        annotations:
          summary: A gang has lost members and still holds its room.
