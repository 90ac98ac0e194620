package infer

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"pgweir/internal/sql/value"
)

// clock is how a job tells its rows' time.
type clock struct {
	column      string // as SQL spells it
	declaration string // of that column, if the job adds it
	unit        string // of the windows
}

// Job returns a job file that declares the table, and counts its rows by window into a table of
// Postgres, which the options reach.
func (t *Table) Job(postgres []Option) string {
	notes := slices.Clone(t.notes)
	var elements []string
	for _, column := range t.columns {
		elements = append(elements, quoteName(column.Name)+" "+spellType(column.Type, "  "))
	}
	clock, note := t.chooseClock()
	notes = append(notes, note)
	if clock != nil && clock.declaration != "" {
		elements = append(elements, clock.column+" "+clock.declaration)
	}
	if clock != nil {
		elements = append(elements, fmt.Sprintf("WATERMARK FOR %s AS %[1]s - INTERVAL '5' SECOND", clock.column))
	}
	options := append(slices.Clone(t.Options), Option{"format", t.Format})
	for _, option := range t.formatOptions {
		options = append(options, Option{t.Format + "." + option.Key, option.Value})
	}
	job := fmt.Sprintf("-- The columns are those of a sample of %d.\n", t.Sampled)
	for _, note := range notes {
		job += "-- " + note + "\n"
	}
	return job + createTable(quoteName(t.Name), elements, options) + "\n" + t.count(clock, postgres)
}

// chooseClock returns nil if nothing tells a row's time. The note says what has been chosen.
func (t *Table) chooseClock() (_ *clock, note string) {
	// A row without its time is set aside. That is better than no window at all, but
	// not better than Kafka's timestamps.
	isTopic := t.sent != nil
	least := t.rows.present
	if !isTopic {
		least -= least / 10
	}
	added := "event_time"
	for slices.ContainsFunc(t.columns, func(column value.Field) bool { return strings.EqualFold(column.Name, added) }) {
		added += "_"
	}
	found := findEventTime(t.columns, t.rows, max(least, 1), "")
	switch {
	case found != nil:
		c := &clock{column: found.path, unit: windowUnit(found.times)}
		if expression := found.expression(); expression != "" {
			c.column = added
			c.declaration = "AS " + expression
		}
		note = found.path + " seems to be the event time."
		if missing := t.rows.present - len(found.times); missing > 0 {
			note += fmt.Sprintf(" The job sets aside the rows that have none, as %d of the sample do.", missing)
		}
		return c, note
	case isTopic && !t.holdsChanges():
		c := &clock{column: added, declaration: "TIMESTAMP_LTZ(3) METADATA FROM 'timestamp' VIRTUAL", unit: windowUnit(t.sent)}
		return c, "No field has a time in every message, so the event time is the message's timestamp in Kafka."
	}
	return nil, "No field seems to be the event time, so the count has no windows."
}

func (t *Table) holdsChanges() bool { return strings.HasPrefix(t.Format, "debezium-") }

// count returns the result table and its INSERT.
func (t *Table) count(clock *clock, postgres []Option) string {
	name := t.Name + "_count"
	elements := []string{"source STRING", "records BIGINT", "PRIMARY KEY (source) NOT ENFORCED"}
	query := fmt.Sprintf("SELECT %s, COUNT(*)\nFROM %s", quoteText(t.Name), quoteName(t.Name))
	if clock != nil {
		name = t.Name + "_per_" + strings.ToLower(clock.unit)
		elements = []string{"window_start TIMESTAMP(3)", "records BIGINT", "PRIMARY KEY (window_start) NOT ENFORCED"}
		query = fmt.Sprintf("SELECT window_start, COUNT(*)\nFROM TABLE(TUMBLE(TABLE %s, DESCRIPTOR(%s), INTERVAL '1' %s))\nGROUP BY window_start, window_end",
			quoteName(t.Name), clock.column, clock.unit)
	}
	// A window's table function adds columns that a table must not have already.
	if clock != nil && slices.ContainsFunc(t.columns, func(column value.Field) bool { return windowColumn.MatchString(column.Name) }) {
		window := fmt.Sprintf("(%s, INTERVAL '1' %s)", clock.column, clock.unit)
		query = fmt.Sprintf("SELECT TUMBLE_START%s, COUNT(*)\nFROM %s\nGROUP BY TUMBLE%[1]s", window, quoteName(t.Name))
	}
	options := slices.Concat([]Option{{"connector", "jdbc"}}, postgres, []Option{{"table-name", name}})
	return createTable(name, elements, options) + fmt.Sprintf("\nINSERT INTO %s\n%s;\n", name, query)
}

var windowColumn = regexp.MustCompile(`^(?i)window_(start|end|time)$`)

func createTable(name string, elements []string, options []Option) string {
	var pairs []string
	for _, option := range options {
		pairs = append(pairs, quoteText(option.Key)+" = "+quoteText(option.Value))
	}
	return fmt.Sprintf("CREATE TABLE %s (\n  %s\n) WITH (\n  %s\n);\n", name, strings.Join(elements, ",\n  "), strings.Join(pairs, ",\n  "))
}

// spellType puts each field of a ROW on a line of its own, further in than indent.
func spellType(t value.Type, indent string) string {
	switch t.Kind {
	case value.KindArray:
		return "ARRAY<" + spellType(t.Item(0), indent) + ">"
	case value.KindMap:
		return "MAP<" + spellType(t.Item(0), indent) + ", " + spellType(t.Item(1), indent) + ">"
	case value.KindRow:
		inner := indent + "  "
		var fields []string
		for _, field := range t.Fields {
			fields = append(fields, inner+quoteName(field.Name)+" "+spellType(field.Type, inner))
		}
		return "ROW<\n" + strings.Join(fields, ",\n") + "\n" + indent + ">"
	}
	return t.String()
}

// quoteName quotes every name, as Flink reserves hundreds of words.
func quoteName(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }

func quoteText(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

var notInIdentifier = regexp.MustCompile(`[^a-z0-9]+`)

// identifier makes a table's name, which leaves room for a suffix in Postgres, of a topic's or a file's.
func identifier(name string) string {
	name = strings.Trim(notInIdentifier.ReplaceAllString(strings.ToLower(name), "_"), "_")
	if name == "" || name[0] <= '9' {
		name = "t" + name
	}
	return fmt.Sprintf("%.50s", name)
}
