package groupby_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"pgweir/internal/operator"
	"pgweir/internal/operator/groupby"
	"pgweir/internal/operator/operatortest"
	"pgweir/internal/sql/aggregate"
	"pgweir/internal/sql/value"
	"pgweir/windows"
)

// bid is a row of a query that groups by channel, with DISTINCT calls that share their arguments.
type bid struct {
	channel   string
	bidder    int64
	item      string // "" stands for NULL
	low, high bool
}

// The positions of a bid's values.
const (
	bidderAt = iota
	itemAt
	lowAt
	highAt
)

var bidCalls = []aggregate.Call{
	{Function: "COUNT", Args: []int{bidderAt}, Filter: lowAt},
	{Function: "COUNT", Args: []int{bidderAt}, Filter: aggregate.NoFilter},
	{Function: "SUM", Args: []int{bidderAt}, Filter: highAt},
	{Function: "COUNT", Args: []int{itemAt}, Filter: lowAt},
	{Function: "COUNT", Args: []int{itemAt}, Filter: highAt},
	{Function: "COUNT", Args: []int{bidderAt, itemAt}, Filter: aggregate.NoFilter},
}

func startBids(t *testing.T) *operatortest.Driver {
	calls := slices.Clone(bidCalls)
	for i := range calls {
		calls[i].Name = fmt.Sprint("call", i)
		calls[i].Distinct = true
		calls[i].Type = value.BigIntType
	}
	d := operatortest.New(t, groupby.Spec{Calls: calls}, operator.Shape{
		Keys: []value.Field{{Name: "channel", Type: value.StringType}},
		Values: []value.Field{
			{Name: "bidder", Type: value.BigIntType}, {Name: "item", Type: value.StringType},
			{Name: "low", Type: value.BooleanType}, {Name: "high", Type: value.BooleanType},
		},
		Window: windows.Spec{Kind: windows.None}, OnUpdate: true,
	})
	packDistinct(d)
	return d
}

// packDistinct makes a new driver's operator that of a job which packs its DISTINCT values.
func packDistinct(d *operatortest.Driver) {
	d.Env.PacksDistinct = true
	d.Restart()
}

func (b bid) values() []value.Value {
	item := value.Null
	if b.item != "" {
		item = value.String(b.item)
	}
	return []value.Value{value.Int(b.bidder), item, value.Bool(b.low), value.Bool(b.high)}
}

func (b bid) addTo(d *operatortest.Driver) {
	d.Add(1, 0, append([]value.Value{value.String(b.channel)}, b.values()...)...)
}

// plainResult computes a call over one channel's bids.
func plainResult(call aggregate.Call, bids []bid) string {
	var sum int64
	seen := map[bid]bool{}
	for _, b := range bids {
		var arguments bid
		if slices.Contains(call.Args, bidderAt) {
			arguments.bidder = b.bidder
		}
		if slices.Contains(call.Args, itemAt) {
			arguments.item = b.item
		}
		isNull := slices.Contains(call.Args, itemAt) && b.item == ""
		if !isNull && !seen[arguments] && (call.Filter == aggregate.NoFilter || b.values()[call.Filter].Bool()) {
			seen[arguments] = true
			sum += b.bidder
		}
	}
	switch {
	case call.Function == "COUNT":
		return fmt.Sprint(len(seen))
	case len(seen) == 0:
		return "NULL"
	default:
		return fmt.Sprint(sum)
	}
}

func plainRows(byChannel map[string][]bid) (rows []string) {
	for channel, bids := range byChannel {
		row := "NULL|NULL|NULL|" + channel
		for _, call := range bidCalls {
			row += "|" + plainResult(call, bids)
		}
		rows = append(rows, row)
	}
	slices.Sort(rows)
	return rows
}

// sameRankStep, added to a small number that is not negative, gives another with the same rank.
const sameRankStep = 621889955943

func randomBid(random *rand.Rand, channel string, spread int64) bid {
	b := bid{channel: channel, bidder: random.Int64N(spread) - spread/4, low: random.IntN(3) == 0, high: random.IntN(3) == 0}
	switch random.IntN(8) {
	case 0:
		b.bidder += sameRankStep * random.Int64N(2)
	case 1:
		b.bidder += math.MaxUint32
	}
	if random.IntN(5) > 0 {
		number := random.IntN(int(spread))
		b.item = fmt.Sprint(number, strings.Repeat("i", number%7*number%300))
	}
	return b
}

func TestPackedValuesMatchTheBatchQuery(t *testing.T) {
	channels := []string{operatortest.CollidingKeys[0], operatortest.CollidingKeys[1], "alone"}
	for seed := range uint64(12) {
		random := rand.New(rand.NewPCG(seed, 0))
		d := startBids(t)
		d.Store.PauseEvery = []int{1, 7, 1000}[seed%3]
		spread := []int64{40, 600, 5000, 600}[seed%4]
		byChannel := map[string][]bid{}
		for range 10 {
			// A commit often has only one of the two channels that share a hash.
			first := random.IntN(len(channels))
			count := 1 + random.IntN(2)
			for range []int{2, 40, 1500}[random.IntN(3)] {
				b := randomBid(random, channels[(first+random.IntN(count))%len(channels)], spread)
				b.addTo(d)
				byChannel[b.channel] = append(byChannel[b.channel], b)
			}
			d.Commit(0)
			require.Equal(t, plainRows(byChannel), d.Result(), "seed %d", seed)
		}
	}
}

func TestPackedValuesCostTheirPages(t *testing.T) {
	const bidders = 20_000
	d := startBids(t)
	commit := func(first, after int64) (written int) {
		for bidder := first; bidder < after; bidder++ {
			bid{channel: "busy", bidder: bidder, low: true}.addTo(d)
		}
		before := d.Store.RowsWritten
		d.Commit(0)
		return d.Store.RowsWritten - before
	}
	require.Less(t, commit(0, bidders), bidders/100)
	require.Equal(t, 1, commit(0, bidders), "known values change only their group")
	commit(bidders, bidders+1)
	require.LessOrEqual(t, commit(bidders+1, bidders+2), 4, "a new value changes its group, and replaces a page with one or two")
}
