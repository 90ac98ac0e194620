package db

import (
	"strings"

	"pgweir/internal/pgwire"
)

// MaxReason is how many bytes of a reason or a note are stored.
const MaxReason = 2000

// Shorten makes any bytes into text that Postgres stores, of about length at most.
func Shorten(text string, length int) string {
	if len(text) > length {
		text = strings.ToValidUTF8(text[:length], "") + "..."
	}
	return pgwire.Printable(text)
}
