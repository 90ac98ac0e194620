package generated

import (
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
)

// relation is a query in both dialects. All have the columns k INT, s STRING, v BIGINT and ts TIMESTAMP.
type relation struct {
	flink, postgres string

	timed         bool   // ts is the event time
	distinctTimes bool   // no two rows have the same ts
	appends       bool   // it is a plain topic, filtered or projected
	key           string // columns in which no two rows agree, of which only k can be NULL
}

type generator struct {
	*rand.Rand
	keeping keeping
}

func (g *generator) oneOf(choices ...string) string { return choices[g.IntN(len(choices))] }

var dialects = regexp.MustCompile(`\{([^{}|]*)\|([^{}|]*)\}`)

// build makes a query of a template, in which $1 and $2 are the inputs, and {a|b} is a in Flink's
// dialect and b in Postgres'.
func build(template string, inputs ...relation) relation {
	r := relation{flink: dialects.ReplaceAllString(template, "$1"), postgres: dialects.ReplaceAllString(template, "$2")}
	for i, input := range inputs {
		name := "$" + strconv.Itoa(i+1)
		r.flink = strings.ReplaceAll(r.flink, name, "(\n"+input.flink+")")
		r.postgres = strings.ReplaceAll(r.postgres, name, "("+input.postgres+")")
	}
	return r
}

func (r relation) withTime() relation {
	r.timed = true
	return r
}

func (r relation) withKey(columns string) relation {
	r.key = columns
	return r
}

// relation draws a query that is so many operators deep.
func (g *generator) relation(depth int) relation {
	if depth == 0 {
		name := g.oneOf("ties", "ties", "distinct_times", "distinct_times", "changes")
		if name == "changes" && g.keeping == untilClosed {
			name = "ties" // a change of an old row would be late
		}
		r := build("SELECT k, s, v, ts FROM " + name).withTime()
		r.distinctTimes = name == "distinct_times"
		r.appends = name != "changes"
		return r
	}
	input := g.relation(depth - 1)
	// A second input is shallow, so that results stay small.
	other := g.relation(g.IntN(min(depth, 2)))
	if g.IntN(3) == 0 && depth > 1 {
		input, other = other, input
	}
	operators := []func(a, b relation) relation{
		g.filter, g.group, g.join, g.join, g.setOperation, g.rank, g.limit, g.unnest, g.lookup, g.exists, g.in, g.scalar, g.lateral,
	}
	if input.timed {
		operators = append(operators, g.window, g.window, g.over, g.over, g.firstRow, g.temporalJoin, g.windowRank)
	}
	if input.timed && other.timed {
		operators = append(operators, g.intervalJoin, g.intervalJoin, g.windowJoin)
	}
	if input.timed && input.distinctTimes {
		operators = append(operators, g.overRows, g.pattern)
	}
	return operators[g.IntN(len(operators))](input, other)
}
