package web

import (
	"errors"
	"slices"

	"pgweir/internal/trouble"
)

// staleMillis is the age from which figures are no longer shown as live.
const staleMillis = 8000

// tone is the colour of a state.
type tone string

const (
	good     tone = "good"
	busy     tone = "busy"
	doubtful tone = "doubtful"
	bad      tone = "bad"
)

// verdict is the top of the page: the job's state, in a word and in a sentence.
type verdict struct {
	State    string            `json:"state"`
	Tone     tone              `json:"tone"`
	Sentence string            `json:"sentence"`
	Troubles []trouble.Trouble `json:"troubles"`
	Stale    bool              `json:"stale"` // the figures are not those of now
}

// judge weighs what Postgres says of the job against this instance's own health.
func judge(last reading[snapshot], health error) verdict {
	switch {
	case last.Value == nil && errors.Is(health, trouble.ErrStarting):
		return verdict{State: "starting", Tone: busy, Sentence: health.Error(), Troubles: []trouble.Trouble{}}
	case last.Trouble != nil:
		return unread(*last.Trouble, health)
	case last.Value == nil, last.AgeMillis > staleMillis:
		return unread(trouble.New(trouble.PostgresSlow), health)
	}

	job := last.Value.Status
	v := verdict{State: job.State, Tone: bad, Sentence: job.WaitingFor, Troubles: job.Troubles}
	switch seemsWell := slices.Contains([]string{"running", "catching up", "stopped"}, job.State); {
	case seemsWell && errors.Is(health, trouble.ErrStarting), job.State == "starting":
		v.State = "starting"
		v.Tone = busy
		v.Sentence = trouble.ErrStarting.Error()
	case seemsWell && health != nil:
		// Postgres doesn't hear of trouble that keeps this instance from writing to it.
		v.State = "unhealthy"
		v.Sentence = health.Error()
		v.Troubles = append([]trouble.Trouble{trouble.New(v.Sentence)}, job.Troubles...)
	case job.State == "waiting":
		v.Tone = doubtful
	case job.State == "catching up":
		v.Tone = busy
	case job.State == "running" && len(job.Troubles) > 0:
		v.State = "running, with warnings"
		v.Tone = doubtful
	case job.State == "running":
		v.Tone = good
	}
	return v
}

// unread is the verdict on a job whose status can't be read.
func unread(why trouble.Trouble, health error) verdict {
	v := verdict{State: "unknown", Tone: bad, Sentence: why.Problem, Troubles: []trouble.Trouble{why}, Stale: true}
	if health != nil {
		v.State = "stalled"
	}
	return v
}
