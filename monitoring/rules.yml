# Each machine judges its own home, with its own thresholds and snoozes, so that one cause is one
# alert. The other rules are for what no machine can see by itself.
groups:
  - name: hermes
    rules:
      - alert: HermesCritical
        expr: hermes_findings{severity="critical"} > 0
        for: 1m
        annotations:
          summary: "{{ $labels.kind }} on {{ $labels.instance }}"
          description: "Open findings: {{ $value }}. `hermes-watch check` there gives the fix."

      - alert: HermesWarning
        expr: hermes_findings{severity="warning"} > 0
        for: 5m
        annotations:
          summary: "{{ $labels.kind }} on {{ $labels.instance }}"
          description: "Open findings: {{ $value }}. `hermes-watch check` there gives the fix."

      - alert: HermesWatchDown
        expr: up{job="hermes-watch"} == 0
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: "hermes-watch on {{ $labels.instance }} does not answer"
          description: Nothing is known of that home, and it can send no alert of its own.

      - alert: HermesWatchCheckStuck
        expr: hermes_watch_check_stalled + hermes_watch_check_failing > 0
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: "The check {{ $labels.check }} on {{ $labels.instance }} does not work"
          description: What it looks for would go unnoticed. The log of hermes-watch has more.

      # Set the dollars to suit your fleet.
      - alert: HermesFleetSpend
        expr: sum(hermes_period_spend_usd{period="hour"}) > 20
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: 'All machines together spent ${{ printf "%.2f" $value }} in the last hour'
