-- Accounts and their money by branch, from a table of changes.
CREATE TABLE results (
  branch INT,
  accounts BIGINT,
  total BIGINT,
  PRIMARY KEY (branch) NOT ENFORCED
) WITH (
  'connector' = 'jdbc',
  'url' = '${JDBC_URL}',
  'table-name' = 'results'
);

INSERT INTO results
SELECT branch, COUNT(*), SUM(balance) FROM accounts GROUP BY branch;
