// Package db talks to Postgres: connections that are made again after a failure,
// transactions under a job's lock, rows and times as parameters, and errors, which it
// classifies and keeps free of users' values. It knows none of pgweir's tables.
package db
