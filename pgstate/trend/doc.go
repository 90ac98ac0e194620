// Package trend judges from a job's latest records whether the job is healthy: whether it
// sets most of them aside, and whether a column has stopped having values. It needs no database.
package trend
