// Package deadletter stores the records that a job sets aside, in pgweir.dead_letters and
// pgweir.late_events, and reads dead letters back for another try.
package deadletter
