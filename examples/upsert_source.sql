-- Keeps the balances of each country's accounts, from a topic that has the latest state
-- of each account. A record replaces the row of its key, and a tombstone deletes it.
--
--   pgweir run examples/upsert_source.sql --kafka localhost:9092 --postgres postgres://...

-- A record's key is {"account_id": 7}, and its value {"country": "fr", "balance": 12.5}.
CREATE TABLE accounts (
  account_id BIGINT,
  country STRING,
  balance DECIMAL(12, 2),
  PRIMARY KEY (account_id) NOT ENFORCED
) WITH (
  'connector' = 'upsert-kafka',
  'topic' = 'accounts',
  'properties.bootstrap.servers' = 'redpanda:29092',
  'key.format' = 'json',
  'value.format' = 'json',
  'value.fields-include' = 'EXCEPT_KEY'
);

CREATE TABLE balances_by_country (
  country STRING,
  accounts BIGINT,
  total DECIMAL(20, 2),
  largest DECIMAL(12, 2),
  PRIMARY KEY (country) NOT ENFORCED
) WITH (
  'connector' = 'jdbc',
  'url' = 'jdbc:postgresql://postgres:5432/postgres',
  'table-name' = 'balances_by_country',
  'username' = 'postgres',
  'password' = 'postgres'
);

INSERT INTO balances_by_country
SELECT country, COUNT(*), SUM(balance), MAX(balance)
FROM accounts
GROUP BY country;
