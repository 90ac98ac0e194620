-- Statements on state always have an index to use. Statistics lag behind tables
-- that grow by the second, and would now and then choose a scan for each probe.
SELECT set_config('enable_seqscan', 'off', true), set_config('enable_bitmapscan', 'off', true),
       set_config('jit', 'off', true), set_config('lock_timeout', '2s', true),
       {{template "set time limits"}}
