package dataflow

import (
	"pgweir/internal/flow"
	"pgweir/internal/operator"
	"pgweir/internal/sql/expr"
	"pgweir/internal/sql/plan"
)

// sinkEnd is the end of an edge at a sink. It has one of the two kinds of outlet.
type sinkEnd struct {
	Queue
	byOrigin Outlet
	weighted WeightedOutlet
}

func (g *Graph) newSinkEnd(insert *plan.Insert, from *plan.Flow) sinkEnd {
	if from.Stage.Weighted {
		outlet := g.host.WeightedOutlet(insert, from)
		return sinkEnd{Queue: outlet, weighted: outlet}
	}
	outlet := g.host.Outlet(insert, from)
	return sinkEnd{Queue: outlet, byOrigin: outlet}
}

func (s sinkEnd) withdraw(env *expr.Env, origins []operator.Origin) error {
	for _, origin := range origins {
		if err := s.byOrigin.Withdraw(env, origin); err != nil {
			return err
		}
	}
	return nil
}

func (s sinkEnd) add(env *expr.Env, rows *flow.Rows, chunk *operator.Chunk) (err error) {
	for i, from := range rows.From {
		if s.weighted != nil {
			err = s.weighted.Add(env, chunk.Origins[from], signOf(chunk, from), rows.Row(i))
		} else {
			err = s.byOrigin.Put(env, chunk.Origins[from], rows.Row(i))
		}
		if err == nil && s.Full() {
			err = s.Flush()
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s sinkEnd) finish() error { return s.Flush() }
