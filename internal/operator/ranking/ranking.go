// Package ranking numbers the rows of a partition as SQL's ranking functions do, for the
// operators that keep the first few.
package ranking

// Function is a ranking function.
type Function uint8

// The functions differ in what they give peers, the rows that ORDER BY doesn't tell apart.
const (
	RowNumber Function = iota // each has a number of its own: 1, 2, 3
	Rank                      // they share a number, and leave a gap: 1, 1, 3
	DenseRank                 // they share a number: 1, 1, 2
)

func (f Function) String() string { return [...]string{"ROW_NUMBER", "RANK", "DENSE_RANK"}[f] }

// Places is where the copies of one row stand. Under RowNumber their numbers count up from
// First; under the other functions they all have that number.
type Places struct {
	First  int64
	Copies int64
}

// Counter numbers the rows of one partition, which it is given in their order.
type Counter struct {
	Function Function
	Limit    int64 // the highest number that is kept

	rows        int64 // so far
	rowsBefore  int64 // before the peers in hand
	peersBefore int64 // how many sets of peers those make
}

// NextPeers says that the rows from here on are not peers of those before.
func (c *Counter) NextPeers() {
	if c.rows > c.rowsBefore {
		c.rowsBefore = c.rows
		c.peersBefore++
	}
}

// Next returns the number that the next row gets.
func (c *Counter) Next() int64 {
	switch c.Function {
	case Rank:
		return c.rowsBefore + 1
	case DenseRank:
		return c.peersBefore + 1
	default:
		return c.rows + 1
	}
}

// Full reports whether all further rows are past the limit.
func (c *Counter) Full() bool { return c.Next() > c.Limit }

// Take counts so many copies of the next row, and returns the places of those within the limit.
func (c *Counter) Take(copies int64) Places {
	places := Places{First: c.Next(), Copies: copies}
	c.rows += copies
	switch {
	case places.First > c.Limit:
		places.Copies = 0
	case c.Function == RowNumber:
		places.Copies = min(copies, c.Limit-places.First+1)
	}
	return places
}
