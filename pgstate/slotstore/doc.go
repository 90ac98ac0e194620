// Package slotstore keeps a job's records of its replication slots: which slots it has, what it
// knows of each source table, and how far its outbox has been relayed. The slots themselves
// are the work of internal/replication.
package slotstore
