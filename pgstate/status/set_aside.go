package status

import (
	"context"
	"fmt"
	"math"
)

// AsideKind is one of the three places where a job sets things aside. It is the table's name.
type AsideKind string

// The kinds.
const (
	DeadLetters AsideKind = "dead_letters"
	LateEvents  AsideKind = "late_events"
	RefusedRows AsideKind = "refused_rows"
)

// longestPayload is how many characters of a key or a payload an Aside has.
const longestPayload = 16_000

// Aside is a dead letter, a late event or a refused row, as text.
type Aside struct {
	ID       int64  `json:"id"`    // 0 for a refused row
	At       string `json:"at"`    // when it was set aside
	Place    string `json:"place"` // its offset, or its window
	Outcomes []struct {
		Insert string `json:"insert_name"`
		Reason string `json:"reason"`
	} `json:"outcomes"`
	Key     *string `json:"key"`
	Payload *string `json:"payload"`
	Bytes   int64   `json:"bytes"` // of the whole payload
	Cut     bool    `json:"cut"`   // the key or the payload is longer than what is here
}

// Asides is a stretch of one kind, the newest first.
type Asides struct {
	Items []Aside `json:"items"`
	Older int64   `json:"older"` // where the next stretch begins; 0 if there is none
}

// Asides lists what a job has set aside. It begins at the Older of an earlier call, or given 0 at the newest.
func (o *Observer) Asides(ctx context.Context, job string, kind AsideKind, from int64, limit int) (*Asides, error) {
	var items []Aside
	var err error
	switch kind {
	case RefusedRows:
		items, err = observe[Aside](ctx, o, listRefusalsSQL, job, from, limit+1)
	case DeadLetters, LateEvents:
		if from == 0 {
			from = math.MaxInt64
		}
		items, err = observe[Aside](ctx, o, listLettersSQL.Render(kind), job, from, limit+1, longestPayload)
	default:
		err = fmt.Errorf("nothing is set aside as %q", kind)
	}
	switch {
	case err != nil:
		return nil, err
	case len(items) <= limit:
		return &Asides{Items: items}, nil
	case kind == RefusedRows:
		return &Asides{Items: items[:limit], Older: from + int64(limit)}, nil
	default:
		return &Asides{Items: items[:limit], Older: items[limit-1].ID}, nil
	}
}
