# For promtool test rules. Each alert fires for the job named sick, and for no other.
rule_files: [alerts.yaml]
tests:
  - interval: 1m
    input_series:
      - {series: 'pgweir_healthy{pgweir_job="sick",instance="a"}', values: '1+0x4 stale'}
      - {series: 'pgweir_healthy{pgweir_job="sound",instance="a"}', values: '1+0x4 stale'}
      - {series: 'pgweir_healthy{pgweir_job="sound",instance="b"}', values: '1+0x60'}
    promql_expr_test:
      - expr: group by (pgweir_job) (ALERTS{alertname="PgweirGone", alertstate="firing"})
        eval_time: 45m
        exp_samples: [{labels: '{pgweir_job="sick"}', value: 1}]

  - interval: 1m
    input_series:
      - {series: 'pgweir_healthy{pgweir_job="sick"}', values: '0+0x60'}
      - {series: 'pgweir_failing{pgweir_job="sick"}', values: '0+0x60'}
      - {series: 'pgweir_healthy{pgweir_job="sound"}', values: '1+0x60'}
      - {series: 'pgweir_healthy{pgweir_job="failing"}', values: '0+0x60'}
      - {series: 'pgweir_failing{pgweir_job="failing"}', values: '1+0x60'}
    promql_expr_test:
      - expr: group by (pgweir_job) (ALERTS{alertname="PgweirStalled", alertstate="firing"})
        eval_time: 45m
        exp_samples: [{labels: '{pgweir_job="sick"}', value: 1}]

  - interval: 1m
    input_series:
      - {series: 'pgweir_failing{pgweir_job="sick"}', values: '1+0x60'}
      - {series: 'pgweir_failing{pgweir_job="sound"}', values: '0+0x60'}
    promql_expr_test:
      - expr: group by (pgweir_job) (ALERTS{alertname="PgweirFailing", alertstate="firing"})
        eval_time: 45m
        exp_samples: [{labels: '{pgweir_job="sick"}', value: 1}]

  - interval: 1m
    input_series:
      - {series: 'pgweir_lag_records{pgweir_job="sick"}', values: '200000+1000x60'}
      - {series: 'pgweir_lag_records{pgweir_job="sound"}', values: '900000-1000x60'}
    promql_expr_test:
      - expr: group by (pgweir_job) (ALERTS{alertname="PgweirFallingBehind", alertstate="firing"})
        eval_time: 45m
        exp_samples: [{labels: '{pgweir_job="sick"}', value: 1}]

  - interval: 1m
    input_series:
      - {series: 'pgweir_watermark_timestamp_seconds{pgweir_job="sick"}', values: '100+0x60'}
      - {series: 'pgweir_records_total{pgweir_job="sick"}', values: '0+60x60'}
      - {series: 'pgweir_watermark_timestamp_seconds{pgweir_job="sound"}', values: '100+0x60'}
      - {series: 'pgweir_records_total{pgweir_job="sound"}', values: '9+0x60'}
    promql_expr_test:
      - expr: group by (pgweir_job) (ALERTS{alertname="PgweirWatermarkStuck", alertstate="firing"})
        eval_time: 45m
        exp_samples: [{labels: '{pgweir_job="sick"}', value: 1}]

  - interval: 1m
    input_series:
      - {series: 'pgweir_unsent_rows{pgweir_job="sick"}', values: '530+0x60'}
      - {series: 'pgweir_healthy{pgweir_job="sick"}', values: '0+0x60'}
      - {series: 'pgweir_unsent_rows{pgweir_job="sound"}', values: '20+0x60'}
      - {series: 'pgweir_healthy{pgweir_job="sound"}', values: '1+0x60'}
    promql_expr_test:
      - expr: group by (pgweir_job) (ALERTS{alertname="PgweirRowsUnsent", alertstate="firing"})
        eval_time: 45m
        exp_samples: [{labels: '{pgweir_job="sick"}', value: 1}]

  - interval: 1m
    input_series:
      - {series: 'pgweir_slot_retained_bytes{pgweir_job="sick"}', values: '20000000000+0x60'}
      - {series: 'pgweir_slot_retained_bytes{pgweir_job="sound"}', values: '1000000+0x60'}
    promql_expr_test:
      - expr: group by (pgweir_job) (ALERTS{alertname="PgweirSlotKeepsWAL", alertstate="firing"})
        eval_time: 45m
        exp_samples: [{labels: '{pgweir_job="sick"}', value: 1}]

  - interval: 1m
    input_series:
      - {series: 'pgweir_warnings{pgweir_job="sick"}', values: '1+0x60'}
      - {series: 'pgweir_warnings{pgweir_job="sound"}', values: '0+0x60'}
    promql_expr_test:
      - expr: group by (pgweir_job) (ALERTS{alertname="PgweirWarnings", alertstate="firing"})
        eval_time: 45m
        exp_samples: [{labels: '{pgweir_job="sick"}', value: 1}]
