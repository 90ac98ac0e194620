package sink

import (
	"maps"
	"slices"

	"pgweir/internal/ingest"
	"pgweir/internal/pgwire"
	"pgweir/internal/source"
	"pgweir/internal/sql/value"
	"pgweir/pgstate/result"
)

// addChange queues a row to put or remove. It copies the tuple. The rows that one change brings are
// one unit, and each that it takes back is another.
func (p *PassThrough) addChange(cause *ingest.Cause, tuple pgwire.Tuple, remove bool) {
	copies := &p.copies
	last := len(copies.Writes) - 1
	p.queued++
	if remove || p.queued == 1 || copies.Writes[last].Remove || p.causes[copies.Writes[last].Unit] != cause {
		placed := cause.Placed
		placed.Part = ingest.PartRow
		if remove {
			placed.Part = ingest.PartRemoval
		}
		p.causes[int32(len(copies.Records))] = cause
		copies.Records = append(copies.Records, placed)
	}
	copies.Writes = append(copies.Writes, ingest.Write{Tuple: p.tuples.Keep(tuple), Remove: remove, Unit: int32(len(copies.Records) - 1)})
}

// writeChanges takes the queued rows to the sink.
func (p *PassThrough) writeChanges() error {
	commit := p.sinks.Current
	first := len(p.copies.Writes) - p.queued
	p.queued = 0
	writes := p.copies.Writes[first:]
	published := len(result.Where(writes, isPut))
	var err error
	switch sink := p.sink; {
	case sink.topic != nil && sink.declared.Topic.Changes:
		// A change event says by itself whether it adds or deletes its row.
		for i := range writes {
			writes[i].Remove = false
		}
		published = len(writes)
	case sink.topic == nil && len(sink.key) == 0:
		writes, err = p.retract(commit, writes)
	default:
		writes, err = p.withholdInherited(commit, writes)
	}
	if err == nil {
		err = p.apply(commit, writes)
	}
	// A truncation may delete any number of rows, so nothing is held that isn't needed again.
	if err == nil && first == 0 && len(p.faults) == 0 && len(p.withheld) == 0 && !p.sink.isParent {
		commit.Outcome.Published += int64(published)
		p.copies = ingest.Copies{}
		p.tuples.Reset()
		clear(p.causes)
	}
	return err
}

// retract deletes rows from a table without a key, and returns the other writes.
func (p *PassThrough) retract(commit *Commit, writes []ingest.Write) ([]ingest.Write, error) {
	removals := result.Where(writes, isRemove)
	for i := range removals {
		removals[i].Remove = false // they are whole rows
	}
	refused, err := p.sink.retract(commit, removals)
	maps.Copy(p.faults, refused)
	return result.Where(writes, isPut), err
}

// withholdInherited is withholdOutdated for the letters of a job that began without stored
// rows. Of those that it has set aside since, the table operator knows whether they are outdated.
func (p *PassThrough) withholdInherited(commit *Commit, writes []ingest.Write) ([]ingest.Write, error) {
	if !p.sinks.job.Definition.InheritsRows {
		return writes, nil
	}
	return p.withholdOutdated(commit, writes)
}

// withRow returns the record of a deletion with the row that was to be deleted.
func (p *PassThrough) withRow(placed ingest.Placed, tuple pgwire.Tuple) ingest.Placed {
	header := source.Header{Key: []byte(ingest.RowHeader), Value: p.sink.appendRow(nil, tuple)}
	placed.Headers = append(slices.Clip(placed.Headers), header)
	return placed
}

// appendRow spells a table's tuple as a JSON object.
func (s *Sink) appendRow(dst []byte, tuple pgwire.Tuple) []byte {
	separator := byte('{')
	for i, field := range tuple.Fields() {
		column := &s.columns[i]
		dst = value.AppendJSON(append(dst, separator), value.StringType, value.String(column.Name))
		dst = append(dst, ':')
		separator = ','
		if v := column.Type.Decode(field); !v.IsNull() && column.Type.Value.IsNested() {
			dst = append(dst, v.Text()...)
		} else {
			dst = value.AppendJSON(dst, column.Type.Value, v)
		}
	}
	return append(dst, '}')
}
