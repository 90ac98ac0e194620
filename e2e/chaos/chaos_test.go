//go:build unix

// Package chaos runs jobs on real processes while seeded faults strike them, and then
// compares their tables with a batch query over the same input.
package chaos

import (
	"context"
	"flag"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"pgweir/e2e/harness"
	"pgweir/internal/testenv"
)

var (
	seed = flag.Uint64("seed", 1, "decides the input, and the order and aim of the faults")
	only = flag.String("scenario", "", "run just this scenario")
)

func TestMain(m *testing.M) { testenv.Main(m) }

// A scenario prepares one job's input in a database of its own, and says what to run.
// To add one, put it in scenarios from an init function.
type scenario func(t *testing.T, on *cluster, db *harness.DB, random *rand.Rand) workload

var scenarios = map[string]scenario{}

// workload is a job, its input and its right answer.
type workload struct {
	sql       string
	variables []string // NAME=VALUE, for the ${NAME}s in sql
	// writes is a table that most commits write before they store their offsets.
	writes string
	// spared names the faults that can't be shown to fire on this job.
	spared []string
	// feed adds input at a steady rate until ctx ends, whatever the servers go
	// through. When it returns, all that it has sent is stored.
	feed func(ctx context.Context)
	// check waits for the job to catch up, and compares its results with the input.
	// The faults are over by then, and the job is still running.
	check func()
}

// TestShortChaos strikes a few times with most of the faults that leave the servers up.
func TestShortChaos(t *testing.T) {
	var cards []*fault
	for _, f := range instanceFaults {
		cards = append(cards, slices.Repeat([]*fault{f}, f.short)...)
	}
	storm(t, sharedCluster(t), cards)
}

// storm runs all scenarios at once, until each card has been played.
func storm(t *testing.T, on *cluster, cards []*fault) {
	const strikersPerJob = 2
	random := rand.New(rand.NewPCG(*seed, 0))
	fork := func() *rand.Rand { return rand.New(rand.NewPCG(*seed, random.Uint64())) }
	random.Shuffle(len(cards), func(i, j int) { cards[i], cards[j] = cards[j], cards[i] })
	deck := &deck{cards: slices.Clone(cards), fired: map[string]int{}}

	feeding, stopFeeding := context.WithCancel(t.Context())
	var feeders, strikers sync.WaitGroup
	defer feeders.Wait()
	defer stopFeeding()
	var jobs []*job
	for _, name := range slices.Sorted(maps.Keys(scenarios)) {
		if *only == "" || *only == name {
			db := harness.Open(t, on.newDatabase())
			j := startJob(t, name, on, db, scenarios[name](t, on, db, fork()))
			jobs = append(jobs, j)
			feeders.Go(func() { j.feed(feeding) })
		}
	}
	require.NotEmpty(t, jobs, "no scenario is named %q", *only)

	began := time.Now()
	deck.lastFired = began
	for _, j := range jobs {
		for range strikersPerJob {
			random := fork()
			strikers.Go(func() { j.endure(deck, random) })
		}
	}
	strikers.Wait()
	stopFeeding()
	feeders.Wait()
	for _, name := range slices.Sorted(maps.Keys(deck.fired)) {
		t.Logf("%4d  %s", deck.fired[name], name)
	}
	t.Logf("%4d  faults fired in %s, with seed %d", len(cards)-len(deck.cards), time.Since(began).Round(time.Second), *seed)
	require.False(t, t.Failed())
	if *only == "" {
		require.Empty(t, deck.cards, "these faults never fired")
	}
	for _, j := range jobs {
		j.check()
		t.Logf("%s: right after %s records", j.name, j.Value(`SELECT records FROM pgweir.jobs`))
		j.stop()
	}
}

// deck holds the faults that have yet to fire.
type deck struct {
	mutex     sync.Mutex
	cards     []*fault
	fired     map[string]int
	lastFired time.Time
}

// A fault misses more often on a busy machine, so misses are not counted. The deck
// gives up only when no fault at all has fired for this long.
const deckPatience = 2 * harness.Patience

// draw returns nil when no card is left that isn't spared, or the deck has given up.
func (d *deck) draw(spared []string) *fault {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	at := slices.IndexFunc(d.cards, func(f *fault) bool { return !slices.Contains(spared, f.name) })
	if at < 0 || time.Since(d.lastFired) > deckPatience {
		return nil
	}
	card := d.cards[at]
	d.cards = slices.Delete(d.cards, at, at+1)
	return card
}

// settle counts a card that has fired, and puts back one that has not.
func (d *deck) settle(card *fault, fired bool) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if fired {
		d.fired[card.name]++
		d.lastFired = time.Now()
	} else {
		d.cards = append(d.cards, card)
	}
}
