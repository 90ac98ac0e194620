// Package examples holds the example job files, so that the program can run
// them wherever it is installed.
package examples

import "embed"

// FS holds every example, by its file name.
//
//go:embed *.sql
var FS embed.FS
