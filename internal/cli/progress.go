package cli

import (
	"io"
	"log/slog"
	"os"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"pgweir/pgstate"
)

const (
	behindAt     = 10_000 // records; a smaller backlog is gone before it could be shown
	progressLogs = 10 * time.Second
	calm         = time.Minute // between backlogs, so that bursts don't fill the log
)

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// newBar returns a bar with the rate and the time left, or for a total of -1 a spinner.
func newBar(out io.Writer, label string, total int64, bytes bool) *progressbar.ProgressBar {
	options := []progressbar.Option{
		progressbar.OptionSetWriter(out), progressbar.OptionSetDescription(label), progressbar.OptionThrottle(100 * time.Millisecond),
		progressbar.OptionSetWidth(20), progressbar.OptionClearOnFinish(), progressbar.OptionShowBytes(bytes),
	}
	if !bytes {
		options = append(options, progressbar.OptionShowIts(), progressbar.OptionSetItsString("records"))
	}
	if total < 0 {
		options = append(options, progressbar.OptionShowCount(), progressbar.OptionSetSpinnerChangeInterval(0))
	}
	return progressbar.NewOptions64(total, options...)
}

// catchUp shows how a job works off a backlog: as a bar on a terminal, and otherwise
// in the log. The log is written through it, so that no line lands on the bar.
type catchUp struct {
	out io.Writer
	log *slog.Logger

	behindSince, logged time.Time // the first is zero while there is no backlog
	done, lag           int64

	mutex sync.Mutex // over out and bar
	bar   *progressbar.ProgressBar
}

func newCatchUp(out io.Writer) *catchUp {
	c := &catchUp{out: out}
	c.log = slog.New(slog.NewTextHandler(c, nil))
	return c
}

// Write writes a line of the log.
func (c *catchUp) Write(line []byte) (int, error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.bar != nil {
		_ = c.bar.Clear() // the next commit draws it again
	}
	return c.out.Write(line)
}

// committed goes by the whole job's lag, so it also counts other instances' work.
func (c *catchUp) committed(report *pgstate.Report, now time.Time) {
	c.done += max(report.Records, c.lag-report.Lag)
	c.lag = report.Lag
	switch {
	case c.behindSince.IsZero():
		c.done = 0
		if c.lag >= behindAt && now.Sub(c.logged) >= calm {
			c.behindSince = now
			c.logged = now
			c.log.Info("catching up", "lag", c.lag)
		}
	case c.lag < behindAt/10:
		c.close()
		c.log.Info("caught up", "took", now.Sub(c.behindSince).Round(time.Millisecond))
		c.behindSince = time.Time{}
		c.logged = now
	case !isTerminal(c.out) && now.Sub(c.logged) >= progressLogs:
		rate := float64(c.done) / now.Sub(c.behindSince).Seconds()
		left := time.Duration(float64(c.lag)/max(rate, 1)) * time.Second
		c.log.Info("catching up", "lag", c.lag, "rate", int64(rate), "left", left)
		c.logged = now
	}
	if !c.behindSince.IsZero() && isTerminal(c.out) {
		c.draw()
	}
}

func (c *catchUp) draw() {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.bar == nil {
		c.bar = newBar(c.out, "catching up", c.done+c.lag, false)
		_ = c.bar.RenderBlank()
	}
	c.bar.ChangeMax64(c.done + c.lag)
	_ = c.bar.Set64(c.done)
}

// close takes the bar away.
func (c *catchUp) close() {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.bar != nil {
		_ = c.bar.Clear()
		c.bar = nil
	}
}
