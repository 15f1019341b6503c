# Alert rules for daemons that are scraped under the job name "tracectld". Every node reports on the
# part of a run that it sees, so the rules about runs join the nodes by the run's name.
groups:
  - name: tracectl-runs
    rules:
      - alert: TrainingStalled
        expr: max by (run) (tracectl_run_stalled) == 1
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.run }} has stopped making progress; `tracectl stalls` names the rank"

      - alert: TrainingFailed
        expr: max by (run) (tracectl_run_failed) == 1
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.run }} stopped with an error; `tracectl stalls` shows it"

      - alert: TrainingSlowedDown
        expr: >
          max by (run) (tracectl_run_step_seconds)
          > 1.3 * max by (run) (quantile_over_time(0.5, tracectl_run_step_seconds[2h]))
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Steps of {{ $labels.run }} take 30% longer than usual; see `tracectl stragglers`"

      - alert: TrainingLossSpiked
        expr: >
          max by (run) (tracectl_run_loss)
          > 2 * (max by (run) (quantile_over_time(0.5, tracectl_run_loss[1h])) > 0)
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The loss of {{ $labels.run }} is twice its median of the last hour"

  - name: tracectl-daemons
    rules:
      - alert: TracectlDown
        expr: up{job="tracectld"} == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "tracectld on {{ $labels.instance }} does not answer"

      - alert: TracectlBehind
        expr: tracectl_lag_bytes > 100e6
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "tracectld on {{ $labels.instance }} cannot keep up with its files"

      - alert: TracectlNeedsAttention
        expr: tracectl_problems > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "tracectld on {{ $labels.instance }} has a problem; `tracectl status` names it"
