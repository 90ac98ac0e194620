package pgstate

import (
	"pgweir/internal/ingest"
	"pgweir/internal/pgwire"
	"pgweir/internal/sql/expr"
	"pgweir/internal/sql/value"
)

// direct is the outlet to a sink whose key tells which group a row was made from,
// or which is only ever appended to.
type direct struct {
	sink   *sink
	encode ingest.Encoder
	keyOf  []expr.Eval // the sink's key, from a group's window and key
	row    []value.Value

	removes, puts []ingest.Write
	origins       []origin // for each put
	cleared       []origin // for each remove
	store         pgwire.Store
	tuple         pgwire.Tuple
}

func (d *direct) clear(c *commit, env *expr.Env, o origin, head []value.Value) error {
	key, err := d.keyTuple(c, env, head)
	if key != nil {
		d.removes = append(d.removes, ingest.Write{Tuple: d.store.Keep(key), Remove: true, Unit: removalUnit(len(d.removes))})
		d.cleared = append(d.cleared, o)
	}
	return err
}

// keyTuple returns a tuple that holds only the key of a group's row, and lasts until the
// next call. It is nil if the key can't be made, since such a row was never written.
func (d *direct) keyTuple(c *commit, env *expr.Env, head []value.Value) (_ pgwire.Tuple, err error) {
	if d.keyOf == nil {
		return nil, nil
	}
	for i := 0; i < len(d.keyOf) && err == nil; i++ {
		d.row[d.sink.declared.Key[i]], err = d.keyOf[i](env, head)
	}
	if err == nil {
		d.tuple, err = d.encode(c.ctx, env, d.tuple[:0], d.row, true)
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

func (d *direct) put(c *commit, env *expr.Env, o origin, row []value.Value) (err error) {
	if d.tuple, err = d.encode(c.ctx, env, d.tuple[:0], row, false); err == nil {
		d.puts = append(d.puts, ingest.Write{Tuple: d.store.Keep(d.tuple), Unit: int32(len(d.origins))})
		d.origins = append(d.origins, o)
	}
	return err
}

func (d *direct) full() bool { return outletIsFull(len(d.puts), d.store.Bytes) }

func (d *direct) flush(c *commit, p *publisher) error {
	_, err := d.sink.publish(c, p, append(d.removes, d.puts...), d.origins, func(i int) func(fault) error { return p.undeletable(d.cleared[i]) })
	d.removes = d.removes[:0]
	d.puts = d.puts[:0]
	d.origins = d.origins[:0]
	d.cleared = d.cleared[:0]
	d.store = pgwire.Store{}
	return err
}
