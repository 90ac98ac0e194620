package web

import (
	"context"
	"sync"
	"time"

	"pgweir/internal/trouble"
)

const (
	// However many browsers and scrapers ask for something, Postgres is read for it once in this long.
	freshFor = 400 * time.Millisecond
	// A slow read stays fresh for this many times as long as it took, up to longestRest.
	restFactor  = 10
	longestRest = 3 * time.Second
	readTimeout = 3 * time.Second
	// A browser gets its answer within this time whatever Postgres does, so silence means that we are gone.
	browserPatience = time.Second
)

// reading is the last value that could be read from Postgres, with its age.
type reading[T any] struct {
	Value     *T               `json:"value"` // nil if there has been none
	AgeMillis int64            `json:"age_ms"`
	Trouble   *trouble.Trouble `json:"trouble"` // why the last attempt failed, if it did
}

// cached is a value that is read again, in the background, once it is stale.
type cached[T any] struct {
	read func(context.Context) (*T, error)

	mutex   sync.Mutex
	value   *T
	readAt  time.Time
	failure error
	staleAt time.Time
	done    chan struct{} // closed when the read that is under way ends; nil if there is none
}

// get returns a fresh value if one comes within some time, and otherwise the last.
func (c *cached[T]) get(patience time.Duration) reading[T] {
	if done := c.refresh(); done != nil {
		select {
		case <-done:
		case <-time.After(patience):
		}
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	last := reading[T]{Value: c.value}
	if c.value != nil {
		last.AgeMillis = time.Since(c.readAt).Milliseconds()
	}
	if c.failure != nil {
		last.Trouble = new(trouble.New(c.failure.Error()))
	}
	return last
}

// refresh begins a read if one is due. It returns nil if the value is fresh, and otherwise
// a channel that is closed once the read has ended.
func (c *cached[T]) refresh() <-chan struct{} {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.done == nil && time.Now().After(c.staleAt) {
		c.done = make(chan struct{})
		go c.readAgain()
	}
	return c.done
}

func (c *cached[T]) readAgain() {
	ctx, cancel := context.WithTimeout(context.Background(), readTimeout)
	defer cancel()
	began := time.Now()
	value, err := c.read(ctx)

	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.failure = err
	if err == nil {
		c.value = value
		c.readAt = time.Now()
	}
	c.staleAt = time.Now().Add(min(max(freshFor, restFactor*time.Since(began)), longestRest))
	close(c.done)
	c.done = nil
}

// caches holds a cached value for each of the questions that browsers have lately asked.
type caches[T any] struct {
	mutex      sync.Mutex
	byQuestion map[string]*cached[T]
}

// get answers a question. The same question must always come with the same read.
func (c *caches[T]) get(question string, read func(context.Context) (*T, error)) reading[T] {
	const mostQuestions = 32
	c.mutex.Lock()
	if c.byQuestion[question] == nil {
		if c.byQuestion == nil || len(c.byQuestion) >= mostQuestions {
			c.byQuestion = map[string]*cached[T]{}
		}
		c.byQuestion[question] = &cached[T]{read: read}
	}
	answer := c.byQuestion[question]
	c.mutex.Unlock()
	return answer.get(browserPatience)
}
