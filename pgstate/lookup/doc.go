// Package lookup reads the tables of a job's lookup joins.
package lookup
