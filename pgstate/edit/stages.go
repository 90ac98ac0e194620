package edit

import (
	"crypto/rand"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"pgweir/internal/sql/plan"
	"pgweir/pgstate/db"
	"pgweir/pgstate/lineage"
	"pgweir/pgstate/statement"
)

// Relation is a table or view of a job's own, named PREFIX_qN_KIND for a stage and
// PREFIX_rN_KIND for a sink.
type Relation struct {
	Name       string
	OfSink     bool
	Number     int // of the stage, or of the first stage that writes the sink
	Kind       string
	IsView     bool
	HasOrigins bool // it has a column of stage numbers
}

var relationSuffix = regexp.MustCompile(`_([qr])([0-9]+)_([a-z]+[0-9]*)$`)

// Relations lists the tables and views of the job with a prefix. The views come first, since they
// must be dropped before their tables.
func Relations(tx *db.Tx, prefix string) (list []Relation, err error) {
	var row Relation
	err = tx.Query(ownRelationsSQL, []any{prefix}, []any{&row.Name, &row.IsView, &row.HasOrigins}, func() {
		match := relationSuffix.FindStringSubmatch(row.Name)
		row.OfSink = match[1] == "r"
		row.Number, _ = strconv.Atoi(match[2]) // the query has matched digits
		row.Kind = match[3]
		list = append(list, row)
	})
	return list, err
}

// Quoted returns the relation's name in SQL.
func (r Relation) Quoted() string { return statement.Ident("pgweir", r.Name) }

// IsLedger reports whether the relation records the rows that a sink has been given.
func (r Relation) IsLedger() bool { return r.OfSink && r.Kind == "written" }

// NameFor returns the name that the relation has under a prefix and a number.
func (r Relation) NameFor(prefix string, number int) string {
	letter := "q"
	if r.OfSink {
		letter = "r"
	}
	return fmt.Sprintf("%s_%s%d_%s", prefix, letter, number, r.Kind)
}

// DropSQL returns the statement that deletes the relation.
func (r Relation) DropSQL() string {
	if r.IsView {
		return "DROP VIEW " + r.Quoted()
	}
	return "DROP TABLE " + r.Quoted()
}

// RenameSQL returns the statements that give tables in the schema pgweir new names. A table may
// take the name of another that has yet to move, so each moves in two steps.
func RenameSQL(names map[string]string) (script []string) {
	rename := func(from, to string) string {
		return "ALTER TABLE " + statement.Ident("pgweir", from) + " RENAME TO " + statement.Ident(to)
	}
	var second []string
	for from, to := range names {
		onTheWay := "moving_" + rand.Text()
		script = append(script, rename(from, onTheWay))
		second = append(second, rename(onTheWay, to))
	}
	return append(script, second...)
}

// numbering says which stored stage becomes which, as arrays for SQL.
type numbering struct {
	old, current []int
	inserts      []string
}

// of returns a stored stage's new number, or 0 if it is not kept.
func (n *numbering) of(old int) int {
	if i := slices.Index(n.old, old); i >= 0 {
		return n.current[i]
	}
	return 0
}

// moveStages gives the stages that go on their new numbers, and deletes the others.
func (e *Edit) moveStages(tx *db.Tx) error {
	numbers := numbering{old: []int{}}
	var narrowed []int
	for _, change := range e.kept() {
		for _, stage := range e.stagesOf(change.Insert) {
			numbers.old = append(numbers.old, e.continues[stage].Number)
			numbers.current = append(numbers.current, stage.Number)
			numbers.inserts = append(numbers.inserts, change.Insert.Name)
			if change.Narrowed {
				narrowed = append(narrowed, stage.Number)
			}
		}
	}
	relations, err := Relations(tx, e.Prefix)
	if err != nil {
		return err
	}
	renumbered := !slices.Equal(numbers.old, numbers.current) || len(numbers.old) < len(e.Stages)
	var drops []string
	names := map[string]string{}
	for _, relation := range relations {
		number := numbers.of(relation.Number)
		if relation.OfSink {
			number = e.ledgerNumber(relation.Number)
		}
		// A view names its stage and its aggregates, and is made again.
		if number == 0 || relation.IsView && (number != relation.Number || slices.Contains(narrowed, number)) {
			drops = append(drops, relation.DropSQL())
			continue
		}
		if relation.HasOrigins && renumbered {
			tx.Later(renumberOriginsSQL.Render(relation.Quoted()), numbers.old, numbers.current)
		}
		if number != relation.Number {
			names[relation.Name] = relation.NameFor(e.Prefix, number)
		}
	}
	tx.Later(renumberStagesSQL, e.Job.Name, numbers.old, numbers.current, numbers.inserts)
	tx.Later(settleNumbersSQL, e.Job.Name)
	return tx.Script(strings.Join(append(drops, RenameSQL(names)...), ";\n"))
}

// ledgerNumber returns the new number of the tables that a sink has under a stored stage's
// number, or 0 if they are not kept.
func (e *Edit) ledgerNumber(old int) int {
	target := e.targetOfStage(old)
	kept := slices.DeleteFunc(e.kept(), func(change *plan.InsertChange) bool { return change.Was.Target != target })
	// The rows are published again under the new key, which fills a new ledger.
	if len(kept) == 0 || kept[0].Rekeyed {
		return 0
	}
	sink := kept[0].Insert.Sink
	flows := lineage.FlowsInto(e.Job, sink)
	if len(kept) < len(e.StoredInto(target)) && !lineage.NeedsLedger(sink, flows) {
		return 0
	}
	return lineage.FirstStage(flows)
}

// targetOfStage returns what the INSERT of a stored stage writes.
func (e *Edit) targetOfStage(number int) string {
	for _, stage := range e.Stages {
		for _, insert := range e.Stored {
			if stage.Number == number && stage.Insert == insert.Name {
				return insert.Target
			}
		}
	}
	return ""
}

// StoredInto lists the stored INSERTs that write a target.
func (e *Edit) StoredInto(target string) []*plan.StoredInsert {
	return slices.DeleteFunc(slices.Clone(e.Stored), func(insert *plan.StoredInsert) bool { return insert.Target != target })
}

// StagesInto lists the stored stages whose rows reach a target.
func (e *Edit) StagesInto(target string) []Stage {
	return slices.DeleteFunc(slices.Clone(e.Stages), func(stage Stage) bool { return e.targetOfStage(stage.Number) != target })
}
