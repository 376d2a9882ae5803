# promtool test rules alerts_test.yml
# Each alert is checked once while it must be quiet, and once while it must fire.
rule_files: [alerts.yml]
evaluation_interval: 1m
tests:
  - interval: 1m
    input_series:
      - {series: 'up{job="brood", instance="ci-1"}', values: 1x9 0x30}
    alert_rule_test:
      - {alertname: BroodAgentDown, eval_time: 12m}
      - alertname: BroodAgentDown
        eval_time: 20m
        exp_alerts:
          - exp_labels: {job: brood, instance: ci-1, severity: warning}
            exp_annotations:
              summary: "The agent on ci-1 does not answer, so its jobs get no exact reports."
  - interval: 1m
    input_series:
      - {series: 'brood_leaked_bytes{instance="ci-1"}', values: 1000x9 2147483648x30}
    alert_rule_test:
      - {alertname: BroodLeakedBrowsers, eval_time: 20m}
      - alertname: BroodLeakedBrowsers
        eval_time: 30m
        exp_alerts:
          - exp_labels: {instance: ci-1, severity: warning}
            exp_annotations:
              summary: "Leaked browsers hold 2GiB on ci-1. Run `brood leaks` there."
  - interval: 1m
    input_series:
      - {series: 'brood_leak_scan_success{instance="ci-1"}', values: 1x9 0x30}
    alert_rule_test:
      - {alertname: BroodLeakScanFailing, eval_time: 20m}
      - alertname: BroodLeakScanFailing
        eval_time: 30m
        exp_alerts:
          - exp_labels: {instance: ci-1, severity: warning}
            exp_annotations:
              summary: "The agent on ci-1 cannot scan for leaks. Its log says why."
  - interval: 1m
    input_series:
      - {series: 'brood_oom_kills_total{instance="ci-1", role="renderer"}', values: 3x9 4x30}
    alert_rule_test:
      - {alertname: BroodOOMKills, eval_time: 30m}
      - alertname: BroodOOMKills
        eval_time: 12m
        exp_alerts:
          - exp_labels: {instance: ci-1, severity: warning}
            exp_annotations:
              summary: "The OOM killer has ended processes on ci-1."
  - interval: 1m
    input_series:
      - {series: 'brood_lost_events_total{instance="ci-1", cause="ring_full"}', values: 0x9 70x30}
    alert_rule_test:
      - {alertname: BroodLosingEvents, eval_time: 30m}
      - alertname: BroodLosingEvents
        eval_time: 12m
        exp_alerts:
          - exp_labels: {instance: ci-1, severity: warning}
            exp_annotations:
              summary: "The agent on ci-1 has lost events, so some reports are incomplete."
  - interval: 1m
    input_series:
      - {series: 'brood_storage_failures_total{instance="ci-1"}', values: 0x9 1x30}
    alert_rule_test:
      - {alertname: BroodCannotStoreReports, eval_time: 30m}
      - alertname: BroodCannotStoreReports
        eval_time: 12m
        exp_alerts:
          - exp_labels: {instance: ci-1, severity: critical}
            exp_annotations:
              summary: "The agent on ci-1 cannot store reports. Check the disk of its state directory."
  - interval: 1m
    input_series:
      - {series: 'brood_job_cpu_shortages_total{instance="ci-1", cause="own"}', values: 0+1x180}
      - {series: 'brood_job_cpu_shortages_total{instance="ci-1", cause="neighbours"}', values: 0+0.1x90 10+1x90}
      - {series: 'brood_job_cpu_shortages_total{instance="ci-2", cause="quota"}', values: 0x150 1x30}
    alert_rule_test:
      - {alertname: BroodJobsShortOfCPU, eval_time: 80m}
      - alertname: BroodJobsShortOfCPU
        eval_time: 170m
        exp_alerts:
          - exp_labels: {instance: ci-1, cause: neighbours, severity: warning}
            exp_annotations:
              summary: >-
                Over a quarter of the last hour's jobs on ci-1 were short of CPU (cause: neighbours),
                so their tests may time out.
