package plan

import (
	"strings"
	"time"

	"pgweir/internal/operator/join"
	"pgweir/internal/sql/option"
	"pgweir/internal/sql/syntax"
)

// joinTTL returns the time to live of each side of a join: what a STATE_TTL hint says of it, or
// else the job's. It is 0 for state that is kept for good.
func (p *planner) joinTTL(hints [2]*syntax.Option) (ttl [2]time.Duration, err error) {
	for side, hint := range hints {
		ttl[side] = p.job.Settings.StateTTL
		if hint == nil {
			continue
		}
		o := option.NewSet(hint.KeyPos, p.env, *hint)
		ttl[side] = o.Duration(hint.Key, 0)
		if err := o.Err(); err != nil {
			return ttl, err
		}
	}
	return ttl, nil
}

// limitState gives the sides of a regular join their time to live, and says which grow for good.
func (g *joining) limitState(p *planner, stage *stageDraft) {
	if g.spec.Bounds != nil {
		return
	}
	var growing []string
	for side, name := range join.SideNames {
		if g.ttl[side] > 0 && g.mayForget(side) {
			g.spec.Sides[side].TTL = g.ttl[side]
			continue
		}
		growing = append(growing, name)
		if g.ttl[side] > 0 {
			p.note("the %s side of a %s join has no time to live, since its rows are needed to follow updates and deletes", name, g.kind)
		}
	}
	if growing != nil {
		stage.GrowsForGood = "the " + strings.Join(growing, " and ") + " rows"
	}
}

// mayForget reports whether a side's rows can be deleted without a later change going wrong. A row
// that is taken back needs its own stored copy, and the partners that decided how it appeared.
func (g *joining) mayForget(side int) bool {
	other := 1 - side
	return !g.spec.Sides[side].Retracts && !(g.spec.Sides[other].Retracts && g.kind.CountsMatches(other))
}
