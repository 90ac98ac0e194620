package rebuild

import (
	"context"
	"slices"

	"pgweir/internal/source"
	"pgweir/pgstate"
	"pgweir/pgstate/db"
	"pgweir/pgstate/edit"
	"pgweir/pgstate/forget"
)

// eraseForgotten does to the shadow job what pgweir forget has done to the old one. For each key it
// reads as far as that job had then, and erases the key, so that later records of it still count.
func (r *rebuilder) eraseForgotten(ctx context.Context) error {
	var pending []forget.Forgotten
	err := r.conn.Use(ctx, func(tx *db.Tx) (err error) {
		pending, err = forget.Pending(tx, r.job.Name)
		return err
	})
	if err != nil || len(pending) == 0 {
		return err
	}
	// A first round reads nothing of Kafka, and learns which logs the shadow job has.
	if err := r.readToOffsets(ctx, nil); err != nil {
		return err
	}
	var logs []edit.Read
	err = r.conn.Use(ctx, func(tx *db.Tx) (err error) {
		logs, err = edit.ReadHistory(tx, r.shadow.Name)
		return err
	})
	if err != nil {
		return err
	}
	for _, key := range pending {
		offsets := slices.DeleteFunc(key.Offsets, func(offset forget.Offset) bool {
			return !slices.ContainsFunc(logs, func(log edit.Read) bool { return log.Partition == offset.Partition && log.TopicID == offset.TopicID })
		})
		if err := r.readToOffsets(ctx, offsets); err != nil {
			return err
		}
		if err := r.conn.Locked(ctx, r.shadow.Name, func(tx *db.Tx) error { return key.EraseAgain(tx, r.shadow) }); err != nil {
			return err
		}
	}
	return nil
}

// readToOffsets runs the shadow job up to some offsets in Kafka, and to the end of other sources.
func (r *rebuilder) readToOffsets(ctx context.Context, offsets []forget.Offset) error {
	for _, table := range r.shadow.Sources {
		if table.Kafka == nil {
			continue
		}
		table.End = &source.Bound{Mode: source.FromOffsets, Offsets: map[source.Partition]int64{}}
		for _, offset := range offsets {
			// The source may have had another name, and the partition several readers.
			if _, known := table.End.Offsets[offset.Partition]; !known || offset.Source == table.Name {
				table.End.Offsets[offset.Partition] = offset.Next
			}
		}
	}
	return r.runShadow(ctx, &pgstate.Shadow{})
}
