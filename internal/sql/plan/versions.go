package plan

import (
	"pgweir/internal/format/decode"
	"pgweir/internal/sql/expr"
	"pgweir/internal/sql/value"
)

// versionFields are the columns that a source of versions has beside the declared ones.
var versionFields = [...]decode.Column{
	{Field: value.Field{Name: "is_deletion", Type: value.BooleanType}, Metadata: decode.IsDeletionKey},
	{Field: value.Field{Name: "change_sequence", Type: decode.SequenceType}, Metadata: decode.SequenceKey},
}

// asVersions returns the source that reads a table of changes as a stream of versions. Nothing is
// ever taken back from that: an update adds a version, and a deletion a row that says so.
func (p *planner) asVersions(table *sourceDraft) (*sourceDraft, error) {
	s := *table.Source
	s.Retracts = false
	s.AppendOnly = false
	s.Versions = true
	return p.addSource(&s, table.table, table.hintKey+" as versions")
}

// storeVersionColumns gives a source of versions its versionFields.
func (r *sourceDraft) storeVersionColumns() {
	if !r.Versions {
		return
	}
	columns := each(versionFields[:], func(c decode.Column) *expr.Expr {
		r.stored = append(r.stored, c)
		return expr.Column(r.firstID+len(r.stored)-1, c.Name, c.Type)
	})
	r.isDeletion = columns[0]
	r.sequence = columns[1]
}
