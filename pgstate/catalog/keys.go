package catalog

import (
	"fmt"
	"slices"
	"strings"

	"pgweir/pgstate/db"
	"pgweir/pgstate/statement"
)

// CheckKey says how to mend a table that has no unique index on these columns for ON CONFLICT to go by.
func (t *Table) CheckKey(tx *db.Tx, key []string) (problems []string, _ error) {
	var ( // of one unique index
		indexed            []string
		primary, immediate bool
		constraint         string
	)
	var ( // of them all
		matched      bool     // one is on the key
		blocked      bool     // one is on the key, and deferrable
		drops        []string // of the constraints that stand in the way
		keepsPrimary bool     // a primary key remains after those drops
	)
	err := tx.Query(readKeysSQL, []any{t.OID}, []any{&indexed, &primary, &immediate, &constraint}, func() {
		within := !slices.ContainsFunc(indexed, func(name string) bool { return !slices.Contains(key, name) })
		same := within && len(indexed) == len(key)
		// ON CONFLICT refuses to go by a deferrable key, even beside a proper one.
		matched = matched || same && immediate
		blocked = blocked || same && !immediate
		if within && constraint != "" { // it is deferrable, or would refuse rows that differ in the rest of the key
			drops = append(drops, "DROP CONSTRAINT "+statement.Ident(constraint)+", ")
		} else {
			keepsPrimary = keepsPrimary || primary
		}
	})
	if err != nil || matched && !blocked {
		return nil, err
	}
	kind := "PRIMARY KEY"
	columns := make([]string, len(key))
	if keepsPrimary {
		kind = "UNIQUE"
	}
	for i, name := range key {
		columns[i] = statement.Ident(name)
	}
	problem := fmt.Sprintf("table %s has no key on (%s), the job file's PRIMARY KEY, that an upsert can use; "+
		"to mend it: ALTER TABLE %[1]s %[3]sADD %[4]s (%[2]s);",
		t.Quoted(), strings.Join(columns, ", "), strings.Join(drops, ""), kind)
	return []string{problem}, nil
}
