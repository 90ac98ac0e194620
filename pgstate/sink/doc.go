// Package sink takes a job's rows to their tables and topics, in the transaction of a
// commit. An INSERT without aggregation arrives as a PassThrough. A stage publishes through an
// outlet, which corrects rows by their key or through a ledger of what was written. A row
// that is refused becomes a dead letter or a refused row, and the commit goes on.
package sink
