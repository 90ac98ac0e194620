package syntax

import "pgweir/internal/suggest"

var statementWords = []string{"ADD", "BEGIN", "CREATE", "DROP", "END", "EXECUTE", "INSERT", "RESET", "SET", "USE"}

func (p *parser) script() []Statement {
	var statements []Statement
	var set *Pos // the statement set that is open
	for !p.done() {
		pos := p.pos()
		switch {
		case p.accept(";"):
			continue
		case set == nil && p.accept("BEGIN", "STATEMENT", "SET"):
			set = &pos
		case set == nil && (p.accept("EXECUTE", "STATEMENT", "SET", "BEGIN") || p.accept("STATEMENT", "SET", "BEGIN")):
			set = &pos
			continue
		case set != nil && p.accept("END"):
			set = nil
		default:
			if s := p.statement(); s != nil {
				statements = append(statements, s)
			}
		}
		if !p.done() && !p.accept(";") && (set == nil || !p.is("END")) {
			p.expected("; to end the statement")
		}
	}
	if set != nil {
		p.failAt(*set, "this statement set never ends; close it with END;")
	}
	return statements
}

func (p *parser) statement() Statement {
	switch {
	case p.accept("SET"):
		if p.done() || p.is(";") {
			return nil
		}
		return &Set{p.option()}
	case p.accept("RESET"):
		return p.reset()
	case p.accept("ADD", "JAR"), p.accept("REMOVE", "JAR"):
		p.text()
	case p.accept("USE"):
		return &Use{Catalog: p.accept("CATALOG"), Path: p.path()}
	case p.accept("CREATE"):
		return p.create()
	case p.accept("DROP"):
		p.accept("TEMPORARY")
		if p.isAny("FUNCTION", "SYSTEM") {
			p.dropFunction()
			return nil
		}
		p.oneOf("TABLE", "VIEW")
		return &Drop{IfExists: p.accept("IF", "EXISTS"), Name: p.path()}
	case p.is("INSERT"), p.accept("EXECUTE"):
		return p.insert()
	case p.isAny("SELECT", "WITH", "("):
		return &BareQuery{Pos: p.pos(), Query: p.query()}
	case p.isAny("SHOW", "DESCRIBE", "DESC", "EXPLAIN"):
		return p.inspection()
	case p.isAny("ALTER", "UPDATE", "DELETE", "TRUNCATE", "LOAD", "UNLOAD", "CALL", "ANALYZE", "COMPILE", "STOP"):
		p.fail("%s is not supported in a job file; remove the statement", p.peek(0).keyword)
	default:
		p.fail("expected a statement such as CREATE TABLE or INSERT INTO, but found %s%s", p.describeNext(), suggest.Hint(p.peek(0).keyword, statementWords))
	}
	return nil
}

func (p *parser) reset() Statement {
	key := Name{Pos: p.pos()}
	for !p.done() && !p.is(";") {
		key.Text += p.take().text
	}
	return &Reset{key}
}

func (p *parser) option() Option {
	o := Option{KeyPos: p.pos(), Key: p.text()}
	p.expect("=")
	o.ValuePos = p.pos()
	o.Value = p.text()
	return o
}

func (p *parser) options() []Option {
	if p.accept("(", ")") {
		return nil
	}
	return parenthesized(p, p.option)
}

func (p *parser) hints() []Option {
	var options []Option
	for p.accept(hintOpen) {
		for !p.done() && !p.accept(hintClose) {
			if p.take().keyword == "OPTIONS" {
				options = append(options, p.options()...)
			}
		}
	}
	return options
}

func (p *parser) comment() {
	if p.accept("COMMENT") {
		p.text()
	}
}

func (p *parser) create() Statement {
	c := Creation{Replace: p.accept("OR", "REPLACE"), Temporary: p.accept("TEMPORARY")}
	switch {
	case p.isAny("FUNCTION", "SYSTEM"):
		return p.createFunction(c)
	case p.isAny("CATALOG", "MATERIALIZED", "MODEL"):
		p.fail("CREATE %s is not supported; declare each table with CREATE TABLE", p.peek(0).keyword)
	}
	kind := p.oneOf("TABLE", "VIEW", "DATABASE")
	c.IfNotExists = p.accept("IF", "NOT", "EXISTS")
	c.Name = p.path()
	switch kind {
	case "TABLE":
		return p.table(c)
	case "VIEW":
		return p.view(c)
	}
	p.comment()
	if p.accept("WITH") {
		p.options()
	}
	return nil
}

func (p *parser) view(c Creation) *CreateView {
	v := &CreateView{Creation: c}
	if p.is("(") {
		v.Columns = parenthesized(p, p.name)
	}
	p.comment()
	p.expect("AS")
	v.Query = p.query()
	return v
}

func (p *parser) table(c Creation) *CreateTable {
	t := &CreateTable{Creation: c}
	if p.is("(") {
		parenthesized(p, func() *CreateTable {
			p.tableElement(t)
			return t
		})
	}
	p.comment()
	if p.accept("DISTRIBUTED") {
		for !p.done() && !p.isAny("PARTITIONED", "WITH", ";") {
			p.take()
		}
	}
	if p.accept("PARTITIONED", "BY") {
		parenthesized(p, p.name)
	}
	if p.accept("WITH") {
		t.Options = p.options()
	}
	if p.accept("LIKE") {
		t.Like = p.like()
	} else if p.accept("AS") {
		t.As = p.query()
	}
	return t
}

func (p *parser) tableElement(t *CreateTable) {
	switch {
	case p.is("WATERMARK", "FOR"):
		if t.Watermark != nil {
			p.fail("a table has only one WATERMARK; remove one")
		}
		p.expect("WATERMARK", "FOR")
		t.Watermark = &Watermark{Column: p.name()}
		if p.is(".") {
			p.fail("a WATERMARK can't be on a nested field; add a column such as ts AS parent.field and use that")
		}
		p.expect("AS")
		t.Watermark.Expr = p.expr()
	case p.is("CONSTRAINT"), p.is("PRIMARY", "KEY"), p.is("UNIQUE", "("):
		p.primaryKey(t, func() []Name { return parenthesized(p, p.anyName) })
	case p.is("LIKE"):
		p.take()
		t.Like = p.like()
	default:
		t.Columns = append(t.Columns, p.column(t))
	}
}

func (p *parser) primaryKey(t *CreateTable, columns func() []Name) {
	if p.accept("CONSTRAINT") {
		p.name()
	}
	if p.is("UNIQUE") {
		p.fail("UNIQUE is not supported; use PRIMARY KEY (...) NOT ENFORCED")
	}
	if t.Key != nil {
		p.fail("a table has only one PRIMARY KEY; list all its columns in one PRIMARY KEY (a, b) NOT ENFORCED")
	}
	p.expect("PRIMARY", "KEY")
	t.Key = columns()
	p.accept("NOT", "ENFORCED")
}

func (p *parser) column(t *CreateTable) *Column {
	c := &Column{Name: p.anyName()}
	if p.accept("AS") {
		c.Computed = p.expr()
		p.comment()
		return c
	}
	declared := p.dataType()
	c.Type = declared.Type
	c.NotNull = declared.NotNull
	if p.accept("METADATA") {
		c.Metadata = c.Name.Text
		if p.accept("FROM") {
			if p.peek(0).text == "" {
				p.expected("a metadata key such as 'timestamp'")
			}
			c.Metadata = p.text()
		}
		c.Virtual = p.accept("VIRTUAL")
	}
	p.comment()
	if p.isAny("CONSTRAINT", "PRIMARY", "UNIQUE") && p.peek(2).keyword != "(" {
		p.primaryKey(t, func() []Name { return []Name{c.Name} })
	}
	p.comment()
	return c
}

func (p *parser) like() *Like {
	like := &Like{Table: p.path(), Excluded: map[string]bool{}}
	if !p.accept("(") {
		return like
	}
	named := map[string]bool{}
	features := []string{"CONSTRAINTS", "DISTRIBUTION", "GENERATED", "METADATA", "OPTIONS", "PARTITIONS", "WATERMARKS", "ALL"}
	for !p.done() && !p.is(")") {
		excluded := p.oneOf("INCLUDING", "EXCLUDING", "OVERWRITING") == "EXCLUDING"
		chosen := p.oneOf(features...)
		named[chosen] = true
		for _, feature := range features {
			if feature == chosen || chosen == "ALL" && !named[feature] {
				like.Excluded[feature] = excluded
			}
		}
		p.accept(",")
	}
	p.expect(")")
	return like
}

func (p *parser) insert() *Insert {
	insert := &Insert{Pos: p.pos()}
	p.expect("INSERT")
	if p.is("OVERWRITE") {
		p.fail("INSERT OVERWRITE is not supported; use INSERT INTO")
	}
	p.expect("INTO")
	insert.Table = p.path()
	insert.Hints = p.hints()
	if p.is("PARTITION") {
		p.fail("INSERT ... PARTITION is not supported; put the values in the select list")
	}
	if p.is("(") && !p.isQuery(1) {
		insert.Columns = parenthesized(p, p.anyName)
	}
	insert.Query = p.query()
	if pos := p.pos(); p.accept("ON", "CONFLICT") {
		p.expect("DO")
		insert.OnConflict = &Name{Pos: pos, Text: p.oneOf("ERROR", "NOTHING", "DEDUPLICATE")}
	}
	return insert
}
