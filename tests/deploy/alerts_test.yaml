# For `promtool test rules`. The run "sick" goes wrong on one of its nodes after an hour.
rule_files: [../../deploy/prometheus/alerts.yaml]
tests:
  - interval: 1m
    input_series:
      - {series: 'tracectl_run_stalled{run="sick",instance="a"}', values: 0x59 1x30}
      - {series: 'tracectl_run_stalled{run="sick",instance="b"}', values: 0x90}
      - {series: 'tracectl_run_failed{run="sick",instance="a"}', values: 0x59 1x30}
      - {series: 'tracectl_run_step_seconds{run="sick",instance="a"}', values: 1x59 1.5x30}
      - {series: 'tracectl_run_loss{run="sick",instance="a"}', values: 2x59 9x30}
      - {series: 'tracectl_lag_bytes{instance="a"}', values: 0x59 200000000x30}
      - {series: 'tracectl_problems{instance="a"}', values: 0x59 1x30}
      - {series: 'up{job="tracectld",instance="b"}', values: 1x59 0x30}
      - {series: 'tracectl_run_step_seconds{run="well",instance="a"}', values: 1x59 1.1x30}
      - {series: 'tracectl_run_loss{run="well",instance="a"}', values: -1x90}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 59m, exp_samples: []}
      - expr: count by (alertname, run) (ALERTS{alertstate="firing"})
        eval_time: 80m
        exp_samples:
          - {labels: '{alertname="TrainingStalled",run="sick"}', value: 1}
          - {labels: '{alertname="TrainingFailed",run="sick"}', value: 1}
          - {labels: '{alertname="TrainingSlowedDown",run="sick"}', value: 1}
          - {labels: '{alertname="TrainingLossSpiked",run="sick"}', value: 1}
          - {labels: '{alertname="TracectlDown"}', value: 1}
          - {labels: '{alertname="TracectlBehind"}', value: 1}
          - {labels: '{alertname="TracectlNeedsAttention"}', value: 1}
