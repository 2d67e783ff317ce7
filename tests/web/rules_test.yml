rule_files: [../../monitoring/rules.yml]
tests:
  - interval: 1m
    input_series:
      - series: hermes_findings{instance="a", kind="gateway_down", severity="critical"}
        values: 0 0 1x8 0x5
      - series: hermes_findings{instance="a", kind="cron_failing", severity="warning"}
        values: 2x15
      - series: hermes_findings{instance="b", kind="tool_loop", severity="warning"}
        values: 0x8 1 1 0x5
      - series: hermes_findings{instance="b", kind="unpriced_usage", severity="info"}
        values: 1x15
      - series: up{job="hermes-watch", instance="b"}
        values: 1 0x14
      - series: hermes_watch_check_stalled{instance="a", check="cron"}
        values: 0 1x14
      - series: hermes_watch_check_failing{instance="a", check="cron"}
        values: 0x15
      - series: up{job="other", instance="c"}
        values: 0x15
      - series: hermes_period_spend_usd{instance="a", period="hour"}
        values: 12x15
      - series: hermes_period_spend_usd{instance="b", period="hour"}
        values: 9x10 8x5
      - series: hermes_period_spend_usd{instance="b", period="month"}
        values: 900x15
    alert_rule_test:
      - eval_time: 10m
        alertname: HermesCritical
        exp_alerts:
          - exp_labels: {instance: a, kind: gateway_down, severity: critical}
            exp_annotations:
              summary: gateway_down on a
              description: "Open findings: 1. `hermes-watch check` there gives the fix."
      - {eval_time: 12m, alertname: HermesCritical}
      - eval_time: 10m
        alertname: HermesWarning
        exp_alerts:
          - exp_labels: {instance: a, kind: cron_failing, severity: warning}
            exp_annotations:
              summary: cron_failing on a
              description: "Open findings: 2. `hermes-watch check` there gives the fix."
      - {eval_time: 4m, alertname: HermesWatchCheckStuck}
      - eval_time: 10m
        alertname: HermesWatchCheckStuck
        exp_alerts:
          - exp_labels: {instance: a, check: cron, severity: critical}
            exp_annotations:
              summary: The check cron on a does not work
              description: What it looks for would go unnoticed. The log of hermes-watch has more.
      - {eval_time: 4m, alertname: HermesWatchDown}
      - eval_time: 10m
        alertname: HermesWatchDown
        exp_alerts:
          - exp_labels: {job: hermes-watch, instance: b, severity: critical}
            exp_annotations:
              summary: hermes-watch on b does not answer
              description: Nothing is known of that home, and it can send no alert of its own.
      - eval_time: 10m
        alertname: HermesFleetSpend
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: All machines together spent $21.00 in the last hour
      - {eval_time: 12m, alertname: HermesFleetSpend}
