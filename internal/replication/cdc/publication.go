package cdc

import (
	"cmp"
	"context"
	"errors"

	"github.com/jackc/pgx/v5"

	"pgweir/internal/replication"
)

// madeHere is the comment on a named publication that pgweir has made, and may add to.
const madeHere = "Made by pgweir, which adds the tables whose job files name it."

// publicationName returns the publication that the table is read through, or is to be.
func (r *Reader) publicationName() string {
	if r.slot.Ready {
		return r.slot.Publication()
	}
	return cmp.Or(r.needs.Publication, r.slot.Name)
}

// provideNamedPublication makes sure that the publication which the job file names sends
// all of the table's changes. As Debezium does, it makes one that is missing.
func (r *Reader) provideNamedPublication(ctx context.Context, conn *pgx.Conn) error {
	name := pgx.Identifier{r.needs.Publication}.Sanitize()
	// The lock goes with the connection, which the caller closes.
	if _, err := conn.Exec(ctx, `SELECT pg_advisory_lock(hashtextextended('pgweir publication ' || $1, 0))`, name); err != nil {
		return err
	}
	t, err := r.describe(ctx, conn) // another instance may have had the lock
	if err != nil || t.published {
		return err
	}
	var extensible bool
	err = replication.Scan(ctx, conn, `
		SELECT obj_description(oid, 'pg_publication') IS NOT DISTINCT FROM $2
		       AND NOT EXISTS (SELECT FROM pg_publication_rel WHERE prpubid = p.oid AND prrelid = $3)
		FROM pg_publication AS p WHERE pubname = $1`, []any{r.needs.Publication, madeHere, t.oid}, &extensible)
	switch {
	case errors.Is(err, pgx.ErrNoRows):
		_, err = conn.Exec(ctx, "CREATE PUBLICATION "+name+" "+t.publicationClause()+"; COMMENT ON PUBLICATION "+name+" IS '"+madeHere+"'")
	case err == nil && extensible:
		_, err = conn.Exec(ctx, "ALTER PUBLICATION "+name+" ADD TABLE ONLY "+t.name)
	case err == nil:
		return replication.Stop("the publication %s doesn't send all of its changes, and pgweir doesn't alter your publications; "+
			"it has to have the table, with no row filter, column list or publish_via_partition_root, and to publish insert, update, delete and truncate", name)
	}
	return err
}

// publicationClause returns the rest of CREATE PUBLICATION. Changes are published as the
// partitions' own, or Postgres would leave out the TRUNCATE of one.
func (t *table) publicationClause() string {
	if t.mustPublishGenerated {
		return "FOR TABLE ONLY " + t.name + " WITH (publish_generated_columns = stored)"
	}
	return "FOR TABLE ONLY " + t.name
}

// harm says why a publication makes the table's UPDATEs and DELETEs fail, or returns "".
func (t *table) harm() string {
	switch {
	case len(t.noIdentity) > 0:
		return t.noIdentity[0] + " has no replica identity"
	case len(t.unpublishedGenerated) > 0:
		return "the generated column " + t.unpublishedGenerated[0] + " is in the replica identity and can't be published"
	}
	return ""
}

// unpublish drops the job's own publication, which does some harm, and returns a Stop.
func (r *Reader) unpublish(ctx context.Context, conn *pgx.Conn, harm string) error {
	cause := harm + ", so every UPDATE and DELETE fails while the publication " + r.slot.NamedPublication + " has the table"
	if r.slot.NamedPublication == "" {
		if err := replication.DropPublication(ctx, conn, r.slot.Name); err != nil {
			return err
		}
		cause = harm + ", so the job has dropped its publication, which would make every UPDATE and DELETE fail"
	}
	if !r.needs.canResync() {
		return r.stopForReset(cause)
	}
	return replication.Stop("%s; mend that, and run the job again", cause)
}
