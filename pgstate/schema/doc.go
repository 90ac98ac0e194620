// Package schema looks after the schema pgweir as a whole: it brings the schema up to date, and
// finds the jobs in it.
package schema
