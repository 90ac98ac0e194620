package forget

import (
	"fmt"
	"slices"
	"strings"

	"pgweir/internal/operator"
	"pgweir/internal/sql/plan"
	"pgweir/internal/sql/value"
	"pgweir/pgstate/state"
	"pgweir/pgstate/statement"
)

// holder is a table, as the data of the statements that erase from it.
type holder struct {
	Name    string
	Matched []string // the columns that may hold the key
	Packed  []string // if its rows are packed, all the arrays
}

func (e *eraser) eraseState() error {
	scope := &state.Scope{Job: e.job.Name, Prefix: e.prefix, Tx: e.tx}
	for _, stage := range e.job.Stages {
		names := e.trail.stages[stage]
		place := fmt.Sprintf("stage %d (%s)", stage.Number, stage.Operator.Kind(&stage.Shape))
		isKey := slices.ContainsFunc(stage.Keys, func(field value.Field) bool { return slices.Contains(names, field.Name) })
		if len(names) == 0 {
			if e.isFed(stage.Insert) && (!stage.Inherits || stage.Changes != nil) {
				e.miss("%s, which has no such column: what the key's records gave it stays", place)
			}
			continue
		}
		if !isKey && stage.Changes == nil && (!stage.Inherits || stage.Editable) {
			e.miss("what %s has computed from the key's rows for other keys, such as a count, a maximum or a rank", place)
		}
		if err := e.eraseStage(scope, stage, place); err != nil {
			return err
		}
	}
	return e.eraseRefusals()
}

// isFed reports whether an INSERT reads a source that has the column.
func (e *eraser) isFed(insert *plan.Insert) bool {
	return slices.ContainsFunc(e.job.SourcesOf(insert), func(source *plan.Source) bool { return e.trail.sources[source] })
}

func (e *eraser) eraseStage(scope *state.Scope, stage *plan.Stage, place string) error {
	store := state.New(scope, stage)
	owner := stage.Operator.New(&operator.Env{
		Shape: &stage.Shape, Store: store, Timeline: operator.NewTimeline(&stage.Shape),
		InheritsRows: e.job.Definition.InheritsRows, PacksDistinct: e.job.Definition.PacksDistinct,
	})
	store.Declare(owner)
	var rows int64
	packed, erasesItself := owner.(operator.Eraser)
	if erasesItself {
		var err error
		rows, err = packed.Erase(e.matcher(stage))
		if err != nil {
			return err
		}
	}
	found := false
	for i, table := range owner.Tables() {
		held := holderOf(table, store.Relations()[i], e.trail.stages[stage])
		if len(held.Matched) == 0 {
			continue
		}
		if !found && stage.OneRowPerGroup && slices.ContainsFunc(table.Columns, isHash) {
			if err := e.eraseOrigins(stage, held); err != nil {
				return err
			}
		}
		found = true
		erased, err := e.eraseRows(held)
		if err != nil {
			return err
		}
		rows += erased
	}
	if !found && !erasesItself && len(owner.Tables()) > 0 && !stage.OneRowPerGroup {
		e.miss("the state of %s, which doesn't keep the column apart", place)
	}
	e.count("the state of "+place, rows)
	return nil
}

// matcher tells whether a row that an operator.Eraser stores holds the key.
func (e *eraser) matcher(stage *plan.Stage) func([]value.Value) bool {
	fields := slices.Concat(stage.Keys, stage.Values)
	var positions []int
	for i, field := range fields {
		if slices.Contains(e.trail.stages[stage], field.Name) {
			positions = append(positions, i)
		}
	}
	return func(row []value.Value) bool {
		return slices.ContainsFunc(positions, func(i int) bool { return e.isValue(fields[i].Type, row[i]) })
	}
}

func (e *eraser) isValue(t value.Type, v value.Value) bool {
	return !v.IsNull() && e.key.is(value.AppendText(nil, t, v, e.job.Settings.Zone))
}

func isHash(column operator.Column) bool { return column.Name == operator.HashColumn.Name }

// holderOf finds the columns of a table that store some of a stage's keys and values. One that
// can't have the field's own name ends its comment with that.
func holderOf(table *operator.Table, relation *statement.Relation, names []string) holder {
	held := holder{Name: relation.Name}
	for _, column := range table.Columns {
		renamed := strings.HasPrefix(column.Name, "value_") || strings.HasPrefix(column.Name, "key_") && !isHash(column)
		holds := slices.ContainsFunc(names, func(name string) bool {
			return column.Name == name && !operator.Reserved(name) || renamed && strings.HasSuffix(column.Comment, " "+name+".")
		})
		if holds {
			held.Matched = append(held.Matched, column.Name)
		}
		if column.Element != nil {
			held.Packed = append(held.Packed, column.Name)
		}
	}
	if !slices.ContainsFunc(held.Matched, func(name string) bool { return slices.Contains(held.Packed, name) }) {
		held.Packed = nil
	}
	return held
}

// eraseRows deletes a table's rows that hold the key, and counts them.
func (e *eraser) eraseRows(held holder) (rows int64, err error) {
	if held.Packed == nil {
		return e.tx.Exec(deleteRowsSQL.Render(held), e.key.Salt, e.key.Digest)
	}
	err = e.tx.Query(deletePackedSQL.Render(held), []any{e.key.Salt, e.key.Digest}, []any{&rows}, nil)
	return rows, err
}

// eraseOrigins deletes what is known by the hashes of the key's groups: their refusals, and the
// messages that were sent for them, in which no column can be found.
func (e *eraser) eraseOrigins(stage *plan.Stage, held holder) error {
	if !slices.ContainsFunc(stage.Keys, func(field value.Field) bool { return slices.Contains(e.trail.stages[stage], field.Name) }) {
		return nil
	}
	var hashes []int64
	if err := e.tx.Query(findHashesSQL.Render(held), []any{e.key.Salt, e.key.Digest}, []any{&hashes}, nil); err != nil {
		return err
	}
	rows, err := e.tx.Exec(deleteRefusalsSQL, e.job.Name, stage.Number, hashes)
	if err != nil {
		return err
	}
	e.count(fmt.Sprintf("the refused rows of stage %d", stage.Number), rows)
	if sink := stage.Insert.Sink; sink.Topic != nil {
		ledger, err := e.ledgerOf(sink)
		if err != nil || ledger == "" {
			return err
		}
		rows, err = e.tx.Exec(deleteOriginsSQL.Render(ledger), stage.Number, hashes)
		e.count("the ledger of "+sink.Name, rows)
		return err
	}
	return nil
}
