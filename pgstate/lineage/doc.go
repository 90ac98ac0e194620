// Package lineage traces the columns of a sink back to the windows and keys of the stages
// that fill it. That decides how the sink's rows are corrected. It needs no database.
package lineage
