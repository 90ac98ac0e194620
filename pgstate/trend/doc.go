// Package trend judges from a job's latest records whether the job is healthy: whether it
// sets most of them aside, and whether a column has stopped having values. It also keeps the
// totals of each source, operator and INSERT. It needs no database.
package trend
