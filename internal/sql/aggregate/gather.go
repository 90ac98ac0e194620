package aggregate

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"pgweir/internal/sql/value"
)

// Gatherer computes a holistic call in memory. It doesn't copy text or items, so what it is
// given must last as long as its result.
type Gatherer struct {
	*Holistic
	members []countedMember
	values  []value.Value // what the members point into
}

type countedMember struct {
	values []value.Value
	count  int64
}

// NewGatherer returns an empty gatherer for a holistic call over some input values.
func NewGatherer(call Call, values []value.Field) *Gatherer {
	return newHolistic(call, values).NewGatherer()
}

// NewGatherer returns an empty gatherer for the call.
func (h *Holistic) NewGatherer() *Gatherer { return &Gatherer{Holistic: h} }

// Reset forgets all rows. Earlier results stay as they are.
func (g *Gatherer) Reset() {
	g.members = g.members[:0]
	g.values = g.values[:0]
}

// Add takes the next row, unless the call's FILTER or its rule for NULL leaves that out.
func (g *Gatherer) Add(row []value.Value) {
	if times := g.Times(row); times > 0 {
		start := len(g.values)
		g.values = g.AppendMember(g.values, row)
		g.AddMember(g.values[start:], times)
	}
}

// AddMember takes the next member, which occurs count times. It keeps the slice.
func (g *Gatherer) AddMember(member []value.Value, count int64) {
	g.members = append(g.members, countedMember{member, count})
}

// Result returns the result over the rows so far. More may be added afterwards.
func (g *Gatherer) Result() (value.Value, error) {
	if g.Folds() {
		g.fold()
	}
	var size int64
	for _, member := range g.members {
		if g.Folds() {
			size += g.MemberSize(member.values)
		} else {
			size += g.MemberSize(member.values) * member.count
		}
	}
	if size > MaxListBytes && !g.IsPercentile() {
		return value.Null, ErrLongList
	}
	return g.function.result(g)
}

// compare orders members by their values.
func (g *Gatherer) compare(a, b countedMember) int {
	for i, field := range g.Members {
		if order := value.Compare(field.Type, a.values[i], b.values[i]); order != 0 {
			return order
		}
	}
	return 0
}

// fold leaves the first of each run of equal members in its place, with the count of them all,
// or with DISTINCT a count of 1.
func (g *Gatherer) fold() {
	byValue := make([]*countedMember, len(g.members))
	for i := range g.members {
		byValue[i] = &g.members[i]
	}
	slices.SortStableFunc(byValue, func(a, b *countedMember) int { return g.compare(*a, *b) })
	var first *countedMember
	for _, member := range byValue {
		if first == nil || g.compare(*first, *member) != 0 {
			first = member
		} else {
			first.count += member.count
			member.count = 0
		}
		if g.Distinct {
			first.count = 1
		}
	}
	g.members = slices.DeleteFunc(g.members, func(member countedMember) bool { return member.count == 0 })
}

// column returns one part of every member, as often as the member occurs.
func (g *Gatherer) column(part int) (values []value.Value) {
	for _, member := range g.members {
		for range member.count {
			values = append(values, member.values[part])
		}
	}
	return values
}

func (g *Gatherer) joinedText() (value.Value, error) {
	values := g.column(0)
	if len(values) == 0 {
		return value.Null, nil
	}
	if len(values)*len(g.Options.Separator) > MaxListBytes {
		return value.Null, ErrLongList
	}
	texts := make([]string, len(values))
	for i, v := range values {
		texts[i] = v.Text()
	}
	return value.String(strings.Join(texts, g.Options.Separator)), nil
}

func (g *Gatherer) array() (value.Value, error) {
	if len(g.members) == 0 {
		return value.Null, nil
	}
	return value.List(g.column(0)), nil
}

func (g *Gatherer) multiset() (value.Value, error) {
	var items []value.Value
	for _, member := range slices.SortedFunc(slices.Values(g.members), g.compare) {
		if member.count > math.MaxInt32 {
			return value.Null, errors.New("a value occurs more often than a MULTISET can count")
		}
		items = append(items, member.values[0], value.Int(member.count))
	}
	return value.List(items), nil
}

func jsonOrNull(v value.Value) string {
	if v.IsNull() {
		return "null"
	}
	return v.Text()
}

func (g *Gatherer) jsonArray() (value.Value, error) {
	var items []string
	for _, v := range g.column(1) {
		items = append(items, jsonOrNull(v))
	}
	return value.String("[" + strings.Join(items, ",") + "]"), nil
}

// jsonObject gives the keys in order, and refuses one that is NULL or repeated, as Flink does.
func (g *Gatherer) jsonObject() (value.Value, error) {
	members := slices.SortedFunc(slices.Values(g.members), g.compare)
	text := []byte{'{'}
	for i, member := range members {
		key := member.values[0]
		if key.IsNull() {
			return value.Null, errors.New("a key of JSON_OBJECTAGG is NULL")
		}
		if member.count > 1 || i > 0 && members[i-1].values[0].Text() == key.Text() {
			return value.Null, fmt.Errorf("the key %s occurs twice in JSON_OBJECTAGG; group by it first", value.Describe(value.StringType, key))
		}
		if i > 0 {
			text = append(text, ',')
		}
		text = append(value.AppendJSON(text, value.StringType, key), ':')
		text = append(text, jsonOrNull(member.values[1])...)
	}
	return value.Bytes(append(text, '}')), nil
}

func (g *Gatherer) percentiles() (value.Value, error) {
	slices.SortFunc(g.members, g.compare)
	var count int64
	reached := make([]int64, len(g.members)) // the rank of each member's last repeat
	for i, member := range g.members {
		count += member.count
		if count < 0 {
			return value.Null, ErrFrequencies
		}
		reached[i] = count
	}
	valueAt := func(rank int64) float64 {
		i, _ := slices.BinarySearch(reached, rank)
		return g.members[i].values[0].Float()
	}
	return g.Percentiles(count, func(_ int, place Place) (float64, float64) {
		return valueAt(place.Lower), valueAt(place.Higher)
	}), nil
}
