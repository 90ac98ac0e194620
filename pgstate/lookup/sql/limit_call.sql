-- These last for the implicit transaction of the call that follows. A call may be made again after a
-- fault, so one that wrote would not write exactly once.
SELECT set_config('transaction_read_only', 'on', true), set_config('statement_timeout', $1, true), set_config('TimeZone', $2, true)
