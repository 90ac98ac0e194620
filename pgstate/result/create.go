package result

import (
	"fmt"
	"slices"

	"pgweir/internal/sql/plan"
	"pgweir/pgstate/catalog"
	"pgweir/pgstate/db"
	"pgweir/pgstate/lineage"
	"pgweir/pgstate/statement"
)

// Design is the table that a sink gets if it has none.
func Design(declared *plan.Sink, schema string, flows []*plan.Flow) *statement.Relation {
	const roomForUpdates = 80
	table := &statement.Relation{Name: statement.Ident(declared.Table.Name), Fillfactor: 100}
	if schema != "" {
		table.Name = statement.Ident(schema, declared.Table.Name)
	}
	for _, field := range declared.Columns {
		table.Columns = append(table.Columns, statement.Column{Name: plan.Fold(field.Name), Stored: catalog.TypeFor(field.Type)})
	}
	table.Keys = statement.Pick(table.Columns, declared.Key)
	if locator := lineage.Locator(flows); len(table.Keys) == 0 && len(locator.Positions) > 0 {
		locator.MarkLongText(table.Columns)
		table.Indexes = [][]statement.Column{statement.Pick(table.Columns, locator.Positions)}
	}
	if slices.ContainsFunc(flows, func(flow *plan.Flow) bool { return flow.Stage != nil && flow.Stage.OnUpdate && !flow.Stage.Appends }) {
		table.Fillfactor = roomForUpdates
	}
	return table
}

// DDL returns the statements that would create a job's result tables.
func DDL(job *plan.Job) (ddl []string) {
	for _, declared := range job.Sinks {
		if declared.Table != nil {
			ddl = append(ddl, Design(declared, declared.Table.Schema, lineage.FlowsInto(job, declared)).SQL(createResultSQL))
		}
	}
	return ddl
}

// CreateMissing creates the result tables that are missing, and says which it did.
// It is for the start only: a table that goes while the job runs may come back.
func CreateMissing(tx *db.Tx, job *plan.Job) (map[*plan.Sink]bool, error) {
	created := map[*plan.Sink]bool{}
	// Two jobs may start at once with one result table.
	if _, err := tx.Exec(lockResultsSQL); err != nil {
		return nil, err
	}
	for _, declared := range job.Sinks {
		if declared.Table == nil {
			continue
		}
		found, err := catalog.Find(tx, declared.Table.Schema, declared.Table.Name, nil)
		if err != nil {
			return nil, err
		}
		if found.Exists() {
			if err := found.GiveIdentity(tx); err != nil {
				return nil, err
			}
			continue
		}
		script := Design(declared, found.Schema, lineage.FlowsInto(job, declared)).SQL(createResultSQL)
		if !found.HasSchema {
			script = "CREATE SCHEMA " + statement.Ident(found.Schema) + ";\n" + script
		}
		if err := tx.Script(script); err != nil {
			return nil, fmt.Errorf("create the result table %s: %w", found.Quoted(), err)
		}
		created[declared] = true
	}
	return created, nil
}
