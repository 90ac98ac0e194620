// Package deadletter stores the records that a job sets aside, in pgweir.dead_letters and
// pgweir.late_events. It reads dead letters back for another try, and counts, lists and
// purges both kinds for the user.
//
// In the program, a letter is one INSERT's outcome for a record. In a table, all letters of
// a record are one row, so that its bytes are stored once.
package deadletter
