groups:
  - name: brood
    rules:
      - alert: BroodAgentDown
        expr: up{job="brood"} == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The agent on {{ $labels.instance }} does not answer, so its jobs get no exact reports."

      - alert: BroodLeakedBrowsers
        expr: brood_leaked_bytes > 1024 * 1024 * 1024
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: >-
            Leaked browsers hold {{ $value | humanize1024 }}B on {{ $labels.instance }}. Run `brood leaks` there.

      - alert: BroodLeakScanFailing
        expr: brood_leak_scan_success == 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The agent on {{ $labels.instance }} cannot scan for leaks. Its log says why."

      - alert: BroodOOMKills
        expr: sum without (role) (increase(brood_oom_kills_total[15m])) > 0
        labels: {severity: warning}
        annotations:
          summary: "The OOM killer has ended processes on {{ $labels.instance }}."

      - alert: BroodLosingEvents
        expr: sum without (cause) (increase(brood_lost_events_total[15m])) > 0
        labels: {severity: warning}
        annotations:
          summary: "The agent on {{ $labels.instance }} has lost events, so some reports are incomplete."

      - alert: BroodCannotStoreReports
        expr: increase(brood_storage_failures_total[15m]) > 0
        labels: {severity: critical}
        annotations:
          summary: "The agent on {{ $labels.instance }} cannot store reports. Check the disk of its state directory."

      # A job whose own workers are too many for the host is for its authors to mend, so it does not count.
      - alert: BroodJobsShortOfCPU
        expr: |
          increase(brood_job_cpu_shortages_total{cause=~"neighbours|quota|steal"}[1h]) >= 3
          and
          increase(brood_job_cpu_shortages_total[1h])
            > ignoring (cause) group_left sum without (cause) (increase(brood_job_cpu_shortages_total[1h])) / 4
        labels: {severity: warning}
        annotations:
          summary: >-
            Over a quarter of the last hour's jobs on {{ $labels.instance }} were short of CPU
            (cause: {{ $labels.cause }}), so their tests may time out.
