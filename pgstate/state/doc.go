// Package state is the operator.Store that keeps a stage's state in Postgres. It creates the
// tables that an operator declares, scans and writes them, and keeps the index of slices.
package state
