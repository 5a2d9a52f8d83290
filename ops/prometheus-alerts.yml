groups:
  - name: wasmill
    rules:
      - alert: WasmillLagging
        expr: max by (pipeline) (wasmill_max_lag) > 1000
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.pipeline }} is {{ $value }} records behind on one partition"
      - alert: WasmillOffsetStuck
        expr: changes(wasmill_committed_offset[5m]) == 0 and wasmill_lag > 0
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.pipeline }} has stopped on {{ $labels.topic }} partition {{ $labels.partition }}"
          description: Its log says what it is waiting for.
      - alert: WasmillSlowCommits
        expr: histogram_quantile(0.9, sum by (pipeline, le) (rate(wasmill_commit_seconds_bucket[5m]))) > 0.1
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "One in ten commits of {{ $labels.pipeline }} takes over 100 ms"
      - alert: WasmillLostData
        expr: increase(wasmill_data_losses_total[15m]) > 0
        labels:
          severity: critical
        annotations:
          summary: "Records vanished before {{ $labels.pipeline }} read them"
