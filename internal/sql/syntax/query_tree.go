package syntax

// Query is a SELECT, a VALUES, the UNION ALL of some queries, or another set operation.
type Query struct {
	Pos
	With []*CreateView

	Select *Select
	Values []*Expr // each is a ROW
	Union  []*Query
	Set    *SetOperation

	OrderBy       []Order
	Limit, Offset *Expr
}

// SetOperation is an INTERSECT, an EXCEPT, or a UNION without ALL.
type SetOperation struct {
	Pos
	Operator    string
	All         bool
	Left, Right *Query
}

// Select is a SELECT with its clauses, which may be nil.
type Select struct {
	Distinct bool
	Items    []Item
	From     *From
	Joins    []*Join
	// GroupBy has every key. With GROUPING SETS, ROLLUP or CUBE, GroupingSets has each
	// set as positions in GroupBy, where a key may stand more than once.
	GroupBy                []*Expr
	GroupingSets           [][]int
	Where, Having, Qualify *Expr
	Windows                []NamedWindow
}

// Item is an entry of a select list.
type Item struct {
	Expr  *Expr
	Alias string
}

// From is a table, a subquery, a function that gives rows, or joins in parentheses.
type From struct {
	Pos
	Table    Path
	Query    *Query
	Window   *Window
	Unnest   *Unnest
	Function *Expr // the call of a user's table function
	Joined   *Joined
	Match    *Match

	Lateral bool // it may use the columns of the tables before it
	Hints   []Option
	AsOf    *Expr // FOR SYSTEM_TIME AS OF
	Alias   string
	Columns []Name // new names for the columns
}

// Unnest is UNNEST in FROM.
type Unnest struct {
	Collections []*Expr
	Ordinality  bool
}

// Joined is a table with joins, in parentheses.
type Joined struct {
	From  *From
	Joins []*Join
}

// JoinKind says which rows without a partner a join keeps.
type JoinKind uint8

// The kinds of join. A cross join is an inner join without a condition.
const (
	InnerJoin JoinKind = iota
	LeftJoin
	RightJoin
	FullJoin
)

// Join joins a table to those before it. It has at most one of On, Using and Natural.
type Join struct {
	Pos
	Kind    JoinKind
	Table   *From
	On      *Expr
	Using   []Name
	Natural bool

	// Where is the WHERE of the SELECT that the join is in, which has the conditions of a comma.
	Where *Expr
	// StateTTL has the entry of a STATE_TTL hint for the left and the right side, or nil.
	StateTTL [2]*Option
}

// Window is a call of TUMBLE, HOP, CUMULATE or SESSION in FROM.
type Window struct {
	Function  string
	Data      *From
	Partition []*Expr
	Time      Path
	Intervals []Item // Alias is the parameter's name in upper case, if one is given
}

// Over is an OVER clause, or a window of the WINDOW clause.
type Over struct {
	Pos
	Base      *Name // the named window that it refers to or builds on
	Partition []*Expr
	Order     []Order
	Frame     *Frame
}

// NamedWindow is an entry of the WINDOW clause.
type NamedWindow struct {
	Name Name
	Over *Over
}

// Frame is the ROWS or RANGE of an OVER clause.
type Frame struct {
	Pos
	Rows       bool
	Start, End FrameBound
}

// FrameBound is one end of a Frame.
type FrameBound struct {
	Direction string // PRECEDING, CURRENT or FOLLOWING
	Distance  *Expr  // nil for UNBOUNDED and for CURRENT ROW
}

// Order is an item of ORDER BY.
type Order struct {
	Expr                   *Expr
	Descending, NullsFirst bool
}
