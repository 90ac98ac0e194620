package syntax

import "slices"

func (p *parser) namedWindow() NamedWindow {
	name := p.name()
	p.expect("AS")
	return NamedWindow{name, p.over()}
}

// over parses what follows OVER: a window, or its name.
func (p *parser) over() *Over {
	o := &Over{Pos: p.pos()}
	if !p.accept("(") {
		o.Base = new(p.name())
		return o
	}
	if p.isName() && !p.isAny("PARTITION", "ROWS", "RANGE") {
		o.Base = new(p.name())
	}
	if p.accept("PARTITION", "BY") {
		o.Partition = slices.Concat(commaList(p, p.keys)...)
	}
	if p.accept("ORDER", "BY") {
		o.Order = commaList(p, p.order)
	}
	if p.isAny("ROWS", "RANGE") {
		o.Frame = p.frame()
	}
	p.expect(")")
	return o
}

func (p *parser) frame() *Frame {
	f := &Frame{Pos: p.pos(), Rows: p.take().keyword == "ROWS", End: FrameBound{Direction: "CURRENT"}}
	hasEnd := p.accept("BETWEEN")
	f.Start = p.frameBound()
	if hasEnd {
		p.expect("AND")
		f.End = p.frameBound()
	}
	return f
}

func (p *parser) frameBound() FrameBound {
	if p.accept("CURRENT", "ROW") {
		return FrameBound{Direction: "CURRENT"}
	}
	var bound FrameBound
	if !p.accept("UNBOUNDED") {
		bound.Distance = p.sum()
	}
	bound.Direction = p.oneOf("PRECEDING", "FOLLOWING")
	return bound
}
