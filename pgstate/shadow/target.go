package shadow

import (
	"io"
	"slices"

	"pgweir/internal/sql/plan"
	"pgweir/pgstate/catalog"
	"pgweir/pgstate/db"
	"pgweir/pgstate/edit"
	"pgweir/pgstate/lineage"
	"pgweir/pgstate/result"
	"pgweir/pgstate/statement"
)

// target is a sink whose rows a rebuild computes.
type target struct {
	sink         *plan.Sink
	position     int // among the job's sinks
	flows        []*plan.Flow
	sources      []*plan.Source
	storedStages []edit.Stage // those with windows that wrote it before the edit

	delivery delivery
	cut      *cut // nil if all its rows are replaced

	table     *catalog.Table // if the sink is a table; it may be missing
	hasRows   bool           // that table has
	oldLedger string         // quoted, if the old job has one of all that it sent to the topic
}

// delivery is how the new answer reaches a sink.
type delivery int

const (
	// replaceAll is for a sink that holds the old job's rows alone, or none.
	replaceAll delivery = iota
	// replaceWindows is for a table that had rows before the job. Windows before the new answer's
	// first are left alone.
	replaceWindows
	// addOnly is for a table whose rows are not the job's. None is deleted.
	addOnly
	// readBack is for a topic that nothing is recorded of. It is read, to find the difference.
	readBack
	// fromNowOn is for a topic that can't take a row back, and has had the old job's.
	fromNowOn
	// discard is for rows that are only printed.
	discard
)

func (r *Rebuild) newTarget(tx *db.Tx, sink *plan.Sink, position int) (*target, error) {
	t := &target{sink: sink, position: position, flows: lineage.FlowsInto(r.Job, sink)}
	for _, insert := range r.Job.Inserts {
		if insert.Sink == sink {
			t.sources = append(t.sources, r.Job.SourcesOf(insert)...)
		}
	}
	t.storedStages = slices.DeleteFunc(r.StagesInto(sink.Target()), func(stage edit.Stage) bool { return !stage.HasWindows() })
	if sink.Table != nil {
		return t, r.examineTable(tx, t)
	}
	return t, r.examineTopic(tx, t)
}

// examineTable finds out whose rows a table holds, and whether it fits.
func (r *Rebuild) examineTable(tx *db.Tx, t *target) (err error) {
	t.table, err = edit.FindTable(tx, t.sink)
	if err != nil || !t.table.Exists() {
		return err
	}
	own, err := edit.FindOwnTable(tx, t.sink)
	if err == nil && own == nil {
		_, err = result.Open(tx, t.sink, t.flows)
	}
	if err != nil {
		return err
	}
	t.hasRows, err = result.HasRows(tx, t.table.Quoted())
	if err != nil || !t.hasRows {
		return err
	}
	var (
		hadRows  *bool // nil if the job has not written the table
		otherJob *string
	)
	if err := tx.Query(tableHistorySQL, []any{r.Job.Name, t.table.Schema, t.table.Name}, []any{&hadRows, &otherJob}, nil); err != nil {
		return err
	}
	switch _, _, tellsWindow := t.windowColumn(); {
	case hadRows == nil:
		t.delivery = addOnly
	case otherJob != nil:
		return db.Stopf("table %s is also written by job %q, so a rebuild can't tell whose rows it holds; write the edited INSERT into another table",
			t.table.Quoted(), *otherJob)
	case *hadRows && tellsWindow:
		t.delivery = replaceWindows
	case *hadRows:
		return db.Stopf("table %s held rows before the job first wrote it, and a rebuild can't tell those from the job's; "+
			"write the edited INSERT into another table, or to have all its rows replaced: "+
			"UPDATE pgweir.result_tables SET had_rows = false WHERE job = %s AND table_name = %s;",
			t.table.Quoted(), statement.Literal(r.Job.Name), statement.Literal(t.table.Name))
	}
	return nil
}

// examineTopic finds out what is known of the records that a topic has had.
func (r *Rebuild) examineTopic(tx *db.Tx, t *target) error {
	topic := t.sink.Topic
	switch {
	case topic.Console != nil:
		t.delivery = discard
		return nil
	case len(r.StoredInto(t.sink.Target())) == 0:
		return nil
	case !topic.Upsert && !topic.Changes:
		t.delivery = fromNowOn
		if slices.ContainsFunc(t.sources, func(source *plan.Source) bool { return source.Kafka == nil }) {
			return db.Stopf("topic %s can't take back the rows that it has had, and their source can't be read again just as far; "+
				"write the edited INSERT to another topic", topic.Topic)
		}
		return nil
	}
	var err error
	t.oldLedger, err = r.storedLedger(tx, t)
	if err != nil || t.oldLedger != "" && t.hasLedger() {
		return err
	}
	t.delivery = readBack
	var otherJob string
	if err := tx.Query(topicWriterSQL, []any{r.Job.Name, t.sink.Target()}, []any{&otherJob}, nil); err != nil || otherJob == "" {
		return err
	}
	return db.Stopf("topic %s is also written by job %q, so a rebuild can't tell whose rows it holds; write the edited INSERT to another topic", topic.Topic, otherJob)
}

// storedLedger returns the old job's ledger of a sink, if all the sink's rows went through it.
func (r *Rebuild) storedLedger(tx *db.Tx, t *target) (string, error) {
	stages := r.StagesInto(t.sink.Target())
	for _, insert := range r.StoredInto(t.sink.Target()) {
		if !slices.ContainsFunc(stages, func(stage edit.Stage) bool { return stage.Insert == insert.Name && !stage.Inherits }) {
			return "", nil
		}
	}
	relations, err := edit.Relations(tx, r.Prefix)
	for _, relation := range relations {
		if relation.IsLedger() && slices.ContainsFunc(stages, func(stage edit.Stage) bool { return stage.Number == relation.Number }) {
			return relation.Quoted(), nil
		}
	}
	return "", err
}

// hasLedger reports whether all of the sink's new rows have origins, which a ledger can record.
func (t *target) hasLedger() bool {
	return !slices.ContainsFunc(t.flows, func(flow *plan.Flow) bool { return flow.Stage == nil || flow.Stage.Weighted })
}

// holdsRecords reports whether the shadow job keeps a topic's records in a table.
func (t *target) holdsRecords() bool {
	return t.sink.Topic != nil && !t.hasLedger() && (t.delivery == replaceAll || t.delivery == readBack)
}

// redirect has the shadow job's copy of the sink write a table in the schema pgweir, or nothing.
func (t *target) redirect(sink *plan.Sink, table string) {
	if sink.Table != nil {
		sink.Table = &plan.TableName{Schema: "pgweir", Name: table}
		return
	}
	sink.Topic.Console = &plan.Console{Out: io.Discard}
	if t.holdsRecords() {
		sink.Topic.Console.Table = table
	}
	if t.hasLedger() && !sink.Topic.Upsert {
		sink.Topic.Changes = true // which gives it a ledger
	}
}

// shadowTable is the data of createTableSQL.
type shadowTable struct {
	*statement.Relation
	Like           string
	Drop, Nullable []string
	Add            []statement.Column
}

// createTable makes the table that stands in for a sink. It has the types and checks of the real
// one, so that it refuses the same rows. If that is missing, the shadow job makes its own.
func (t *target) createTable(tx *db.Tx, name string) error {
	if t.holdsRecords() {
		return tx.Script(createRecordsSQL.Render(statement.Ident("pgweir", name)))
	}
	if t.table == nil || !t.table.Exists() {
		return nil
	}
	own, err := edit.FindOwnTable(tx, t.sink)
	if err != nil {
		return err
	}
	table := shadowTable{Relation: result.Design(t.sink, "", t.flows), Like: t.table.Quoted()}
	table.Name = statement.Ident("pgweir", name)
	var kept []string
	for _, column := range table.Columns {
		if t.table.Column(column.Name) == nil || own != nil && own.Retyped(column.Name, column.Stored) {
			table.Add = append(table.Add, column)
		} else {
			kept = append(kept, column.Name)
		}
	}
	for _, column := range t.table.Columns {
		if !slices.Contains(kept, column.Name) {
			table.Drop = append(table.Drop, column.Name)
		}
	}
	if own != nil {
		table.Nullable = kept // they may have been in its key
	}
	return tx.Script(createTableSQL.Render(table))
}
