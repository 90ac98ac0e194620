package conformance

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"
)

// ReadTable returns the rows of a Postgres table, spelt as in the expected files.
func ReadTable(ctx context.Context, postgresURL, table string) ([]Row, error) {
	config, err := pgx.ParseConfig(postgresURL)
	if err != nil {
		return nil, err
	}
	config.RuntimeParams["timezone"] = "UTC"
	config.RuntimeParams["datestyle"] = "ISO"
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return nil, err
	}
	defer conn.Close(ctx)
	// The simple protocol returns text, which keeps a decimal's scale. CollectRows reports a failed query.
	result, _ := conn.Query(ctx, "TABLE "+pgx.Identifier{table}.Sanitize(), pgx.QueryExecModeSimpleProtocol)
	rows, err := pgx.CollectRows(result, func(stored pgx.CollectableRow) (row Row, _ error) {
		for i, text := range stored.RawValues() {
			row = append(row, spell(stored.FieldDescriptions()[i].DataTypeOID, text))
		}
		return row, nil
	})
	if err != nil {
		return nil, fmt.Errorf("read table %s: %w", table, err)
	}
	return rows, nil
}

func spell(oid uint32, raw []byte) json.RawMessage {
	if raw == nil {
		return json.RawMessage("null")
	}
	text := string(raw)
	switch oid {
	case pgtype.BoolOID:
		return fmt.Append(nil, text == "t")
	case pgtype.Int2OID, pgtype.Int4OID, pgtype.Int8OID:
		return json.RawMessage(text)
	case pgtype.Float4OID, pgtype.Float8OID:
		if !json.Valid(raw) { // NaN and the infinities
			break
		}
		if !strings.ContainsAny(text, ".e") {
			text += ".0"
		}
		return json.RawMessage(text)
	case pgtype.TimeOID, pgtype.TimestampOID, pgtype.TimestamptzOID:
		seconds, fraction, _ := strings.Cut(strings.TrimSuffix(text, "+00"), ".")
		text = seconds + "." + (fraction + "000")[:max(3, len(fraction))]
	}
	quoted, _ := json.Marshal(text) // a string always encodes
	return quoted
}
