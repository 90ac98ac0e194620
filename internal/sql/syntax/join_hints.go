package syntax

import "slices"

// stateTTLHint parses the hint that may follow SELECT. Each entry has a table's name or alias as
// its key, and that table's time to live as its value.
func (p *parser) stateTTLHint() (entries []Option) {
	if !p.is(hintOpen, "STATE_TTL") {
		return nil
	}
	p.take()
	for !p.done() && !p.accept(hintClose) {
		if p.take().keyword == "STATE_TTL" {
			entries = append(entries, p.options()...)
		}
	}
	return entries
}

// completeJoins tells the joins of a SELECT what its other clauses say of them.
func (p *parser) completeJoins(s *Select, lifetimes []Option) {
	for _, join := range s.Joins {
		if join.Kind == InnerJoin {
			join.Where = s.Where
		}
	}
	if !slices.ContainsFunc(s.Joins, func(join *Join) bool { return join.Table.AsOf == nil }) {
		return // the hint is for a GROUP BY, whose state never expires
	}
	for i := range lifetimes {
		if entry := &lifetimes[i]; !attachLifetime(entry, s.From, s.Joins) {
			p.failAt(entry.KeyPos, "STATE_TTL names %s, which is no table of this FROM; give a table's alias if it has one", entry.Key)
		}
	}
}

// attachLifetime gives an entry of a STATE_TTL hint to the join that stores the table which it
// names, and reports whether there is one.
func attachLifetime(entry *Option, first *From, joins []*Join) (found bool) {
	attach := func(table *From, to **Option) {
		switch {
		case table.Alias == entry.Key, table.Alias == "" && table.Table != nil && table.Table.Last().Text == entry.Key:
			*to = entry
			found = true
		case table.Joined != nil:
			found = attachLifetime(entry, table.Joined.From, table.Joined.Joins) || found
		}
	}
	for i, join := range joins {
		if i == 0 {
			attach(first, &join.StateTTL[0])
		}
		attach(join.Table, &join.StateTTL[1])
	}
	return found
}
