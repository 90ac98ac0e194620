// Package result creates, checks and writes one of the user's result tables. When the
// table refuses a write, it finds the rows at fault, says why, and writes the others.
package result
