# Prometheus alerting rules for pgweir's /metrics. List this file under rule_files.
groups:
  - name: pgweir
    rules:
      - alert: PgweirGone
        expr: |
          group by (pgweir_job) (last_over_time(pgweir_healthy[1d]))
          unless group by (pgweir_job) (pgweir_healthy)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "No instance of {{ $labels.pgweir_job }} answers"
          description: "Nothing is lost. pgweir status says why it stopped, and pgweir run resumes it."

      - alert: PgweirStalled
        expr: |
          max by (pgweir_job) (pgweir_healthy) == 0
          unless max by (pgweir_job) (pgweir_failing) == 1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.pgweir_job }} can't commit, or waits for Kafka"
          description: "Nothing is lost. pgweir status and the job's page give the cause and the remedy."

      - alert: PgweirFailing
        expr: max by (pgweir_job) (pgweir_failing) == 1
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.pgweir_job }} sets most of its records or rows aside"
          description: "pgweir status gives the reason. Mend what it names, and run pgweir replay."

      - alert: PgweirFallingBehind
        expr: |
          sum by (pgweir_job) (max by (pgweir_job, source, topic, partition) (pgweir_lag_records)) > 100000
          and sum by (pgweir_job) (max by (pgweir_job, source, topic, partition) (deriv(pgweir_lag_records[10m]))) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The lag of {{ $labels.pgweir_job }} is large and growing"
          description: "The graph on the job's page marks what holds it back."

      - alert: PgweirWatermarkStuck
        expr: |
          max by (pgweir_job) (changes(pgweir_watermark_timestamp_seconds[15m])) == 0
          and sum by (pgweir_job) (rate(pgweir_records_total[5m])) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.pgweir_job }} reads records, and its watermark stands still"
          description: "pgweir status names the partition that holds it."

      - alert: PgweirRowsUnsent
        expr: |
          max by (pgweir_job) (min_over_time(pgweir_unsent_rows[5m])) > 0
          and max by (pgweir_job) (deriv(pgweir_unsent_rows[5m])) >= 0
          and min by (pgweir_job) (pgweir_healthy) == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Rows of {{ $labels.pgweir_job }} wait to be sent to Kafka"
          description: "They are safe in Postgres' log, which grows meanwhile. pgweir status says what Kafka answers."

      - alert: PgweirSlotKeepsWAL
        expr: max by (pgweir_job) (pgweir_slot_retained_bytes) > 10 * 2^30
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "A replication slot of {{ $labels.pgweir_job }} keeps over 10 GiB of WAL"
          description: "Postgres' disk fills until the job catches up, or pgweir reset drops the slot."

      - alert: PgweirWarnings
        expr: max by (pgweir_job) (pgweir_warnings) > 0
        for: 30m
        labels: {severity: info}
        annotations:
          summary: "{{ $labels.pgweir_job }} has warnings"
          description: "pgweir status lists them, each with its remedy."
