// Package catalog reads what Postgres' catalog says of a table. It decides how a job's
// values travel to and from the table's columns, and says how to mend a table that doesn't fit.
package catalog
