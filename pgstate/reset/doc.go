// Package reset forgets a job, and empties its result tables. Beforehand it can tell what the
// job has read and written.
package reset
