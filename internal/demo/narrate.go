package demo

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strconv"
	"time"

	"pgweir/internal/sql/plan"
	"pgweir/internal/web"
	"pgweir/pgstate"
	"pgweir/pgstate/status"
)

// announce returns the engine's OnCommit. It signals each commit that wrote rows.
func announce(page *web.Server, changed chan<- struct{}) func(*pgstate.Report) {
	return func(report *pgstate.Report) {
		page.Committed(report)
		if report.Published+report.Corrected > 0 {
			select {
			case changed <- struct{}{}:
			default:
			}
		}
	}
}

// row is a row of the result table.
type row struct {
	window, zone string
	trips        int
	revenue      float64
}

// narrate prints what changes in the result table, as a reader of it would see that.
// It repeats where to look now and then, since that scrolls away.
func narrate(ctx context.Context, job *plan.Job, changed <-chan struct{}, out io.Writer, where string) error {
	const watched = 1000 // rows; more than the windows that a late ride can reach
	const remindEvery = 40 * time.Second
	observer, err := status.NewObserver(job.Postgres)
	if err != nil {
		return err
	}
	defer observer.Close()
	var before []row
	reminder := time.NewTicker(remindEvery)
	defer reminder.Stop()
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-reminder.C:
			fmt.Fprintln(out, where)
		case <-changed:
		}
		table, err := observer.Results(ctx, job, job.Sinks[0], status.ResultQuery{Limit: watched})
		if err != nil {
			continue // the next change is told together with this one, and the page shows any trouble
		}
		var now []row
		for _, cells := range slices.Backward(table.Cells) {
			trips, _ := strconv.Atoi(*cells[2]) // Postgres wrote these numbers
			revenue, _ := strconv.ParseFloat(*cells[3], 64)
			now = append(now, row{*cells[0], *cells[1], trips, revenue})
		}
		tell(out, before, now)
		before = now
	}
}

// tell prints the difference between two readings, which are in the order of their windows.
func tell(out io.Writer, before, now []row) {
	const shown = 3
	var fresh [][]row // by window
	for _, r := range now {
		switch i := slices.IndexFunc(before, func(old row) bool { return old.window == r.window && old.zone == r.zone }); {
		case len(before) == 0 || r.window > before[len(before)-1].window:
			if len(fresh) == 0 || fresh[len(fresh)-1][0].window != r.window {
				fresh = append(fresh, nil)
			}
			fresh[len(fresh)-1] = append(fresh[len(fresh)-1], r)
		case i < 0:
			fmt.Fprintf(out, "published  %s  (a late ride; the row is new)\n", r)
		case before[i] != r:
			fmt.Fprintf(out, "corrected  %s  (a late ride; was %d and $%.2f)\n", r, before[i].trips, before[i].revenue)
		}
	}
	if len(before) == 0 {
		fresh = fresh[max(len(fresh)-1, 0):] // the head start's windows would fill the screen
	}
	for _, rows := range fresh {
		slices.SortStableFunc(rows, func(a, b row) int { return b.trips - a.trips })
		fmt.Fprintln(out)
		for _, r := range rows[:min(shown, len(rows))] {
			fmt.Fprintf(out, "published  %s\n", r)
		}
		if len(rows) > shown {
			fmt.Fprintf(out, "           and %d more zones in this window\n", len(rows)-shown)
		}
	}
}

func (r row) String() string {
	return fmt.Sprintf("%s  zone %3s  trips %2d  revenue $%6.2f", r.window, r.zone, r.trips, r.revenue)
}
