package shadow

import (
	"pgweir/pgstate/db"
	"pgweir/pgstate/edit"
	"pgweir/pgstate/result"
	"pgweir/pgstate/statement"
)

// tableDifference is what replace_rows.sql needs to know of one table.
type tableDifference struct {
	*statement.Relation        // the real table. Without Keys, its rows are compared whole
	Shadow              string // its stand-in
	Replaced            string // a condition on the rows that the new answer takes the place of
	Deletes             bool

	unkeyed *edit.OwnTable // set if the table is to get its key once it has its rows
}

// prepareTable fits a table to its sink, and takes the windows before the cut out of its stand-in.
func (r *Rebuild) prepareTable(tx *db.Tx, t *target) (*tableDifference, error) {
	found, err := edit.FindTable(tx, t.sink)
	if err != nil {
		return nil, err
	}
	difference := &tableDifference{
		Relation: result.Design(t.sink, found.Schema, t.flows), Shadow: statement.Ident("pgweir", r.tableOf(t)),
		Replaced: t.rowsAfterCut(r.Job.Settings.Zone), Deletes: t.delivery != addOnly,
	}
	if t.cut != nil {
		tx.Later("DELETE FROM " + difference.Shadow + " WHERE NOT " + difference.Replaced)
	}
	if t.delivery == replaceWindows {
		name, _, _ := t.windowColumn()
		column := statement.Ident(name)
		difference.Replaced += " AND " + column + " >= (SELECT min(" + column + ") FROM " + difference.Shadow + ")"
	}
	tx.Later(recordTableSQL, r.Job.Name, found.Schema, found.Name, len(t.sink.Key) > 0, t.hasRows && t.delivery != replaceAll)
	own, err := edit.FindOwnTable(tx, t.sink)
	if err != nil {
		return nil, err
	}
	if own != nil {
		if err := own.FitColumns(tx); err != nil {
			return nil, err
		}
		unkeyed, err := own.DropUnfitKey(tx)
		if err != nil {
			return nil, err
		}
		if unkeyed {
			difference.unkeyed = own
			difference.Keys = nil
		}
	}
	return difference, tx.Script("ANALYZE " + difference.Shadow)
}
