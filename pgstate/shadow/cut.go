package shadow

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgtype"

	"pgweir/internal/operator"
	"pgweir/internal/sql/plan"
	"pgweir/pgstate/db"
	"pgweir/pgstate/lineage"
	"pgweir/pgstate/statement"
	"pgweir/windows"
)

// cut divides a sink's windows into those that keep their old rows and become final, and the
// later ones, which get the new answer.
type cut struct {
	from    int64 // the start of the first window with the new answer
	lastEnd int64 // the end of the last that is kept; for sessions, which are told by their start, from
	session bool
	reason  string
}

// Cut decides which of each sink's rows must stay as they are, given the losses. It fails if
// some sink would get a partial answer.
func (r *Rebuild) Cut() error {
	for _, t := range r.targets {
		if err := r.checkClock(t); err != nil {
			return err
		}
		var err error
		t.cut, err = r.cutForLosses(t)
		if err != nil {
			return err
		}
		t.keepExpired()
	}
	return nil
}

// checkClock refuses windows of processing time, which would all become the present one.
func (r *Rebuild) checkClock(t *target) error {
	for _, stage := range r.Job.Stages {
		if stage.Insert.Sink == t.sink && stage.Proctime && stage.Window.Kind != windows.None && !stage.Weighted {
			return t.refuse("its windows go by the time at which records are read, which can't be had again")
		}
	}
	return nil
}

func (t *target) refuse(format string, args ...any) error {
	return db.Stopf("INSERT INTO %s can't be rebuilt, and nothing has changed: %s.\n"+
		"To count from the records that are there, run the edited INSERT as a job of its own, with --name and into another table",
		t.sink.Name, fmt.Sprintf(format, args...))
}

func (r *Rebuild) lostUntil(source *plan.Source) int64 {
	if loss, lost := r.Losses[source.Name]; lost {
		return loss.Until
	}
	return windows.MinTime
}

func (r *Rebuild) cutForLosses(t *target) (*cut, error) {
	var reasons []string
	for _, source := range t.sources {
		if loss, lost := r.Losses[source.Name]; lost && !slices.Contains(reasons, loss.Reason) {
			reasons = append(reasons, loss.Reason)
		}
	}
	// Each copied row is whole, so copies may be missing where they replace nothing.
	copies := !slices.ContainsFunc(t.flows, func(flow *plan.Flow) bool { return flow.Stage != nil || flow.Table != nil })
	if len(reasons) == 0 || t.delivery == discard || copies && !t.replacesRows() {
		return nil, nil
	}
	reason := strings.Join(reasons, "; ")
	spec := lineage.Windows(t.flows)
	c := t.cutAfter(spec, r.lostUntil)
	_, _, tellsWindow := t.windowColumn()
	switch {
	case spec.Kind == windows.None || !t.hasLedger():
		return nil, t.refuse("its result has no window, so it needs every record, and %s", reason)
	case c == nil:
		return nil, t.refuse("%s, and those records may have counted in any of its windows", reason)
	case t.sink.Table != nil && !tellsWindow:
		return nil, t.refuse("%s, so some windows must keep their rows, and no timestamp column of the table holds just window_start or window_end", reason)
	case t.delivery == readBack:
		return nil, t.refuse("%s, so some windows must keep their rows, and pgweir has no record of which those are", reason)
	case c.lastEnd > r.settledUntil(t):
		return nil, t.refuse("%s, and a window that may have held them is open until %s; try again once it has closed", reason, spellTime(c.lastEnd))
	}
	c.reason = reason
	return c, nil
}

// replacesRows reports whether the new answer takes the place of rows that the job has written.
func (t *target) replacesRows() bool {
	if t.sink.Table == nil {
		return t.delivery == readBack
	}
	return t.hasRows && t.delivery != addOnly
}

// cutAfter returns the cut after the windows that lost records reach, or nil if there is no last.
func (t *target) cutAfter(spec windows.Spec, lostUntil func(*plan.Source) int64) *cut {
	if spec.Kind == windows.None || !t.hasLedger() {
		return nil
	}
	if spec.Kind == windows.Session {
		reach := windows.MinTime
		for _, flow := range t.flows {
			if flow.Stage.Inherits {
				return nil
			}
			reach = max(reach, lineage.Reach(flow.Stage.Inputs, lostUntil))
		}
		if reach == windows.MaxTime {
			return nil
		}
		from := reach + spec.Size + 1
		return &cut{from: from, lastEnd: from, session: true}
	}
	reach := lineage.Reach(t.flows, lostUntil)
	if reach == windows.MaxTime {
		return nil
	}
	return t.cutAt(spec, reach+1)
}

// cutAt returns the first cut that keeps the windows which end by a time. Where the old windows and
// the new both tumble it falls on an edge of both, if they have one soon, so that none overlap.
func (t *target) cutAt(spec windows.Spec, lastEnd int64) *cut {
	const tries = 8
	lastEnd = spec.EndAfter(lastEnd - 1)
	for _, stage := range t.storedStages {
		old := windows.Spec{Kind: windows.Tumble, Size: stage.Size, Offset: stage.Offset}
		if spec.Kind != windows.Tumble || stage.Kind != old.Kind.String() {
			continue
		}
		for range tries {
			lastEnd = spec.EndAfter(old.EndAfter(lastEnd-1) - 1)
		}
	}
	return &cut{from: spec.Start(spec.EndAfter(lastEnd)), lastEnd: lastEnd}
}

// settledUntil returns the time by which the old job has finished a sink's windows. Records that
// are in time for a later one would be lost to it, if it were made final.
func (r *Rebuild) settledUntil(t *target) int64 {
	settled := windows.Closed(r.Watermark)
	for _, stage := range t.storedStages {
		settled = max(settled, stage.Closed())
		if !stage.OnUpdate {
			settled = max(settled, stage.Published)
		}
	}
	return settled
}

// keepExpired moves the cut of a topic past the windows that retention has taken out of the old
// job's ledger, since their records can't be taken back.
func (t *target) keepExpired() {
	spec := lineage.Windows(t.flows)
	if t.oldLedger == "" || t.delivery != replaceAll || spec.Kind == windows.None {
		return
	}
	for _, stage := range t.storedStages {
		if stage.ExpiredUntil == windows.MinTime || t.cut != nil && t.cut.lastEnd >= stage.ExpiredUntil {
			continue
		}
		if spec.Kind == windows.Session {
			t.cut = &cut{from: stage.ExpiredUntil, lastEnd: stage.ExpiredUntil, session: true}
		} else {
			t.cut = t.cutAt(spec, stage.ExpiredUntil)
		}
		t.cut.reason = "retention has deleted the record of what the topic was sent for them"
	}
}

// windowColumn returns a column of the sink's table that tells each row's window, and which
// column of the window it holds.
func (t *target) windowColumn() (name string, role int, found bool) {
	if t.table == nil {
		return "", 0, false
	}
	roles := lineage.WindowColumns(t.flows)
	session := lineage.Windows(t.flows).Kind == windows.Session
	for _, position := range slices.Sorted(maps.Keys(roles)) {
		field := t.sink.Columns[position]
		fits := field.Type.IsTimestamp() && (!session || roles[position] == operator.WindowStart)
		if stored := t.table.Column(field.Name); stored != nil {
			fits = fits && (stored.OID == pgtype.TimestampOID || stored.OID == pgtype.TimestamptzOID)
		} else {
			fits = fits && !t.hasRows
		}
		if fits {
			return plan.Fold(field.Name), roles[position], true
		}
	}
	return "", 0, false
}

// rowsAfterCut returns a condition on the rows of the sink's table, or of its stand-in.
func (t *target) rowsAfterCut(zone *time.Location) string {
	if t.cut == nil {
		return "true"
	}
	name, role, _ := t.windowColumn()
	bound := map[int]int64{operator.WindowStart: t.cut.from, operator.WindowEnd: t.cut.lastEnd + 1, operator.WindowTime: t.cut.lastEnd}[role]
	wall := time.UnixMilli(bound).UTC()
	// A timestamp column ignores the offset, and a timestamptz one needs it.
	zoned := time.Date(wall.Year(), wall.Month(), wall.Day(), wall.Hour(), wall.Minute(), wall.Second(), wall.Nanosecond(), zone)
	_, offset := zoned.Zone()
	text := wall.Format("2006-01-02 15:04:05.000") + wall.In(time.FixedZone("", offset)).Format("-07:00")
	return statement.Ident(name) + " >= " + statement.Literal(text)
}

// originsAfterCut returns a condition on the rows of a ledger.
func (t *target) originsAfterCut() string {
	switch {
	case t.cut == nil:
		return "true"
	case t.cut.session:
		return "pgweir_start >= " + statement.Literal(spellTime(t.cut.from))
	default:
		return "pgweir_end > " + statement.Literal(spellTime(t.cut.lastEnd))
	}
}

func spellTime(millis int64) string {
	return time.UnixMilli(millis).UTC().Format("2006-01-02 15:04:05.999")
}

// Reach returns a sentence for each sink, on how far back its new meaning applies.
func (r *Rebuild) Reach() (sentences []string) {
	for _, t := range r.targets {
		var reach string
		switch {
		case t.delivery == fromNowOn, t.delivery == discard:
			reach = "it can't take back the rows that it has had, so the new meaning applies from the end of the rebuild on"
		case t.cut != nil:
			reach = fmt.Sprintf("the new meaning applies from %s (%s); earlier windows keep their old rows, since %s",
				spellTime(t.cut.from), r.Job.Settings.Zone, t.cut.reason)
		case t.delivery == addOnly:
			reach = "the new answer is added to the rows that it has, which are not the job's"
		case slices.ContainsFunc(t.sources, func(source *plan.Source) bool { return r.lostUntil(source) != windows.MinTime }):
			reach = "it gets a copy of the records that are left"
		default:
			reach = "the new meaning applies to all its rows"
		}
		sentences = append(sentences, t.sink.Target()+": "+reach)
	}
	return sentences
}
