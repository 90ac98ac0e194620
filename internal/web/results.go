package web

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"pgweir/internal/sql/plan"
	"pgweir/internal/trouble"
	"pgweir/pgstate/status"
)

const (
	shownRows   = 12
	plottedRows = 240
	shownAsides = 5
)

// results is a stretch of a result table. The page lists its first rows, and plots them all.
type results struct {
	*status.Results
	Shown int            `json:"shown"`
	Older *status.Cursor `json:"older"` // nil if no row follows those that are shown
}

// serveResults answers ?table=NAME, with until and skip from a cursor, and is.COLUMN=VALUE for each filter.
func (s *Server) serveResults(w http.ResponseWriter, r *http.Request) {
	asked := r.URL.Query()
	i := slices.IndexFunc(s.job.Sinks, func(sink *plan.Sink) bool { return sink.Table != nil && sink.Name == asked.Get("table") })
	if i < 0 {
		http.Error(w, "the job writes no such table", http.StatusNotFound)
		return
	}
	query := status.ResultQuery{
		Filters: map[string]string{}, Limit: plottedRows, From: status.Cursor{Until: asked.Get("until"), Skip: int(count(asked, "skip"))},
	}
	for name := range asked {
		if column, isFilter := strings.CutPrefix(name, "is."); isFilter {
			query.Filters[column] = asked.Get(name)
		}
	}
	writeJSON(w, s.results.get(asked.Encode(), func(ctx context.Context) (*results, error) {
		rows, err := s.browser.Results(ctx, s.job, s.job.Sinks[i], query)
		if err != nil {
			return nil, err
		}
		stretch := &results{Results: rows, Shown: min(len(rows.Cells), shownRows)}
		if len(rows.Cells) > shownRows {
			stretch.Older = new(rows.After(shownRows, query.From))
		}
		return stretch, nil
	}))
}

// asides is a stretch of what the job has set aside, with what to do about such things.
type asides struct {
	*status.Asides
	Remedy string `json:"remedy"`
}

var asideProblems = map[status.AsideKind]string{
	status.DeadLetters: trouble.RecordsRejected, status.LateEvents: trouble.RecordsLate, status.RefusedRows: trouble.RowsRefused,
}

// serveAsides answers ?kind=TABLE, with from as an earlier answer's older.
func (s *Server) serveAsides(w http.ResponseWriter, r *http.Request) {
	asked := r.URL.Query()
	kind := status.AsideKind(asked.Get("kind"))
	if asideProblems[kind] == "" {
		http.Error(w, "kind is dead_letters, late_events or refused_rows", http.StatusNotFound)
		return
	}
	writeJSON(w, s.asides.get(asked.Encode(), func(ctx context.Context) (*asides, error) {
		items, err := s.browser.Asides(ctx, s.job.Name, kind, count(asked, "from"), shownAsides)
		return &asides{Asides: items, Remedy: trouble.New(asideProblems[kind]).Remedy}, err
	}))
}

// count returns a parameter that is a whole number, or else 0.
func count(parameters url.Values, name string) int64 {
	n, _ := strconv.ParseInt(parameters.Get(name), 10, 64) // it is 0 if it can't be read
	return max(n, 0)
}
