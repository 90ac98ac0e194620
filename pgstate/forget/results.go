package forget

import (
	"slices"

	"pgweir/internal/sql/plan"
	"pgweir/pgstate/db"
	"pgweir/pgstate/edit"
	"pgweir/pgstate/lineage"
	"pgweir/pgstate/sink"
)

func (e *eraser) eraseResults() error {
	for _, target := range e.job.Sinks {
		names := e.trail.sinks[target]
		var err error
		switch {
		case len(names) == 0:
			if slices.ContainsFunc(e.job.Inserts, func(insert *plan.Insert) bool { return insert.Sink == target && e.isFed(insert) }) {
				e.miss("%s, which has no such column: its rows stay as they are", target.Target())
			}
		case target.Table != nil:
			err = e.eraseTable(target, names)
		default:
			err = e.eraseMessages(target, names)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (e *eraser) eraseTable(target *plan.Sink, names []string) error {
	var columns []string
	for _, name := range names {
		columns = append(columns, plan.Fold(name))
	}
	ledger, err := e.ledgerOf(target)
	if err != nil {
		return err
	}
	if ledger != "" {
		rows, err := e.eraseRows(holder{Name: ledger, Matched: columns})
		if err != nil {
			return err
		}
		e.count("the ledger of "+target.Name, rows)
	}
	table, err := edit.FindTable(e.tx, target)
	if err != nil || !table.Exists() {
		return err
	}
	rows, err := e.eraseRows(holder{Name: table.Quoted(), Matched: columns})
	if db.HasCode(err, db.ClassIntegrity, db.ClassRaised) {
		return db.Stopf("nothing has been erased, since the key's rows can't be deleted from table %s: %w", table.Quoted(), err)
	}
	e.count(target.Target(), rows)
	return err
}

// eraseMessages deletes the key's messages from the tables that hold a topic's.
func (e *eraser) eraseMessages(target *plan.Sink, names []string) error {
	console := target.Topic.Console
	if console == nil {
		e.miss("the records that have been sent to Kafka topic %s", target.Topic.Topic)
	}
	ledger, err := e.ledgerOf(target)
	if err != nil {
		return err
	}
	tables := []string{ledger}
	if console != nil && console.Table != "" {
		tables = append(tables, sink.HeldRecords(console.Table).Name)
	}
	isMentioned := e.mentionFinder(names)
	for _, table := range slices.DeleteFunc(tables, func(name string) bool { return name == "" }) {
		rows, err := e.eraseWhere(table, "key, value", "", func(fields [][]byte) bool { return slices.ContainsFunc(fields, isMentioned) })
		if err != nil {
			return err
		}
		e.count("the ledger of "+target.Name, rows)
	}
	return nil
}

// ledgerOf returns the quoted name of a sink's ledger, or "" if it has none.
func (e *eraser) ledgerOf(target *plan.Sink) (string, error) {
	relations, err := edit.Relations(e.tx, e.prefix)
	number := lineage.FirstStage(lineage.FlowsInto(e.job, target))
	for _, relation := range relations {
		if relation.IsLedger() && relation.Number == number {
			return relation.Quoted(), nil
		}
	}
	return "", err
}
