package db

import (
	"errors"
	"regexp"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
)

var (
	// When a constraint is violated, Postgres quotes only names.
	violation = regexp.MustCompile(`^(new row for|null value in|duplicate key|conflicting key|insert or update on|update or delete on|no partition of)` +
		`([a-z -]|"[^"]*")*$`)
	// Postgres doesn't escape the quotes in a value that it can't read.
	invalidInput = regexp.MustCompile(`(?s)(invalid input (?:syntax|value) for [^:"]*: )".*`)
	// A value that was cut short is followed by dots, or has no closing quote.
	quotedValue = regexp.MustCompile(`(?s)"(?:[^"\\]|\\.)*(?:"(?:\.\.\.)?|\\?$)`)
)

// WithoutValues returns the reason for a dead letter or a refused row with "..." for
// each value from the data, which a reason has only inside double quotes. The SQL
// function pgweir.without_values does the same for the view pgweir.status.
func WithoutValues(reason string) string {
	if violation.MatchString(reason) {
		return reason
	}
	reason = invalidInput.ReplaceAllString(reason, `$1"..."`)
	return quotedValue.ReplaceAllString(reason, `"..."`)
}

// Redact returns an error that may be logged. Postgres quotes values when it finds
// fault with data and when a function raises an error, and otherwise names.
func Redact(err error) error {
	if !HasCode(err, ClassData, ClassRaised) {
		return err
	}
	failure, _ := errors.AsType[*pgconn.PgError](err)
	return &redacted{err, strings.ReplaceAll(err.Error(), failure.Message, WithoutValues(failure.Message))}
}

type redacted struct {
	cause   error
	message string
}

func (r *redacted) Error() string { return r.message }
func (r *redacted) Unwrap() error { return r.cause }
