package sink

import (
	"pgweir/internal/ingest"
	"pgweir/internal/operator"
	"pgweir/internal/pgwire"
	"pgweir/internal/sql/expr"
	"pgweir/internal/sql/value"
	"pgweir/pgstate/result"
)

// directOutlet is the outlet to a sink whose key tells which group a row was made from,
// or which is only ever appended to.
type directOutlet struct {
	sink   *Sink
	encode ingest.Encoder
	keyOf  []expr.Eval // the sink's key, from a group's window and key
	row    []value.Value

	removes, puts []ingest.Write
	origins       []operator.Origin // for each put
	cleared       []operator.Origin // for each remove
	store         pgwire.Store
	tuple         pgwire.Tuple
}

func (d *directOutlet) clear(commit *Commit, env *expr.Env, origin operator.Origin, head []value.Value) error {
	key, err := d.keyTuple(commit, env, head)
	if key != nil {
		d.removes = append(d.removes, ingest.Write{Tuple: d.store.Keep(key), Remove: true, Unit: removalUnit(len(d.removes))})
		d.cleared = append(d.cleared, origin)
	}
	return err
}

// keyTuple returns a tuple that holds only the key of a group's row, and lasts until the
// next call. It is nil if the key can't be made, since such a row was never written.
func (d *directOutlet) keyTuple(commit *Commit, env *expr.Env, head []value.Value) (_ pgwire.Tuple, err error) {
	if d.keyOf == nil {
		return nil, nil
	}
	for i := 0; i < len(d.keyOf) && err == nil; i++ {
		d.row[d.sink.declared.Key[i]], err = d.keyOf[i](env, head)
	}
	if err == nil {
		d.tuple, err = d.encode(commit.Context, env, d.tuple[:0], d.row, true)
	}
	switch {
	case err == nil:
		return d.tuple, nil
	case blocked(err):
		return nil, err
	default:
		return nil, nil
	}
}

func (d *directOutlet) put(commit *Commit, env *expr.Env, origin operator.Origin, row []value.Value) (err error) {
	d.tuple, err = d.encode(commit.Context, env, d.tuple[:0], row, false)
	if err != nil {
		return err
	}
	d.puts = append(d.puts, ingest.Write{Tuple: d.store.Keep(d.tuple), Unit: int32(len(d.origins))})
	d.origins = append(d.origins, origin)
	return nil
}

func (d *directOutlet) full() bool { return outletIsFull(len(d.puts), d.store.Bytes) }

func (d *directOutlet) flush(commit *Commit, publisher *Publisher) error {
	onUndeletable := func(i int) func(result.Fault) error { return publisher.undeletable(d.cleared[i]) }
	writes := d.puts
	if len(d.removes) > 0 {
		writes = append(d.removes, d.puts...)
	}
	_, err := d.sink.publish(commit, publisher, writes, d.origins, onUndeletable)
	d.removes = d.removes[:0]
	d.puts = d.puts[:0]
	d.origins = d.origins[:0]
	d.cleared = d.cleared[:0]
	d.store.Release()
	return err
}
