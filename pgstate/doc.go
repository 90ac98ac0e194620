// Package pgstate keeps a job in Postgres. Its state, watermarks, offsets and results
// change together in one transaction, Store.Commit, so recovery from any doubt is
// Store.Load on a new connection. This package orders that work, and the packages
// below it do the parts.
//
// Postgres stores rows and Go computes them. A commit holds the job's lock, so it
// can read a group's partials, merge them in Go and write them back, and it knows
// which rows are new and can go in by COPY.
//
// An error from this package is one of three. A *db.Stop needs a person. One about a
// single row never leaves the package: the row is set aside. After any other,
// drop what is in memory, wait a little, and Load again.
package pgstate
