package plan

import (
	"regexp"
	"strings"
)

const identifierPattern = `("(?:[^"]|"")+"|[^".\s()]+)`

var qualifiedName = regexp.MustCompile(`^(?:(?:` + identifierPattern + `\.)?` + identifierPattern + `\.)?` + identifierPattern + `$`)

// parseTableName reads [[database.]schema.]table as Postgres would.
func parseTableName(text string) (TableName, bool) {
	match := qualifiedName.FindStringSubmatch(text)
	if match == nil {
		return TableName{}, false
	}
	stored := func(name string) string {
		if strings.HasPrefix(name, `"`) {
			return strings.ReplaceAll(name[1:len(name)-1], `""`, `"`)
		}
		return Fold(name)
	}
	table := TableName{Schema: stored(match[2]), Name: stored(match[3])}
	return table, max(len(table.Schema), len(table.Name)) <= maxIdentifier
}

// Fold returns a name as Postgres stores it when it is written without quotes:
// with its ASCII letters in lower case.
func Fold(name string) string {
	return strings.Map(func(r rune) rune {
		if 'A' <= r && r <= 'Z' {
			return r - 'A' + 'a'
		}
		return r
	}, name)
}

// label is the name for people; it is not quoted for SQL.
func (t TableName) label() string {
	if t.Schema == "" {
		return t.Name
	}
	return t.Schema + "." + t.Name
}
