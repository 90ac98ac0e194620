package edit

import (
	"slices"

	"pgweir/internal/ingest"
	"pgweir/pgstate/db"
	"pgweir/windows"
)

// Move is what a seek does to one partition.
type Move struct {
	ingest.Place
	Old *int64         // the next offset; nil if the job doesn't know the partition
	New *ingest.Cursor // nil if the partition is gone
	// OtherLog is set if the log that the job has read is not there any more.
	OtherLog bool

	countedUntil int64 // as in pgweir.seeks
}

// PlanSeek compares the places that a job is to go to with those that it is at.
func (e *Edit) PlanSeek(tx *db.Tx, targets []ingest.Cursor) (moves []Move, err error) {
	history, err := e.History(tx)
	if err != nil {
		return nil, err
	}
	for i, target := range targets {
		move := Move{Place: target.Place, New: &targets[i], countedUntil: windows.MinTime}
		if known := slices.IndexFunc(history, func(read Read) bool { return read.Place == target.Place }); known >= 0 {
			move.leave(history[known], !history[known].IsOf(target.TopicID, target.End))
		}
		moves = append(moves, move)
	}
	for _, read := range history {
		has := func(match func(ingest.Cursor) bool) bool {
			return slices.ContainsFunc(targets, func(target ingest.Cursor) bool { return target.Source == read.Source && match(target) })
		}
		shrunk := has(func(target ingest.Cursor) bool { return target.Topic == read.Topic }) &&
			!has(func(target ingest.Cursor) bool { return target.Partition == read.Partition })
		replaced := !read.Dropped && has(func(ingest.Cursor) bool { return true }) && !e.reads(read.Place)
		if shrunk || replaced {
			move := Move{Place: read.Place, countedUntil: windows.MinTime}
			move.leave(read, true)
			moves = append(moves, move)
		}
	}
	return moves, nil
}

// reads reports whether the edited job has a source read a topic.
func (e *Edit) reads(place ingest.Place) bool {
	for _, source := range e.Job.Sources {
		if source.Name == place.Source {
			return source.Reads(place.Topic)
		}
	}
	return false
}

// leave notes where the job was in the partition.
func (m *Move) leave(read Read, otherLog bool) {
	m.Old = &read.Next
	m.OtherLog = otherLog
	if otherLog && read.Next > read.First {
		m.countedUntil = read.Until()
	}
}

// Seek applies the edit, and then some moves.
func (e *Edit) Seek(tx *db.Tx, target string, moves []Move) error {
	if err := e.Apply(tx, ""); err != nil {
		return err
	}
	job := e.Job.Name
	for _, move := range moves {
		var next *int64
		if to := move.New; to != nil {
			next = &to.Next
			tx.Later(moveOffsetSQL, job, move.Source, move.Topic, move.Number, to.TopicID, to.Next, to.End, move.OtherLog)
		} else {
			tx.Later(dropOffsetSQL, job, move.Source, move.Topic, move.Number)
		}
		tx.Later(recordSeekSQL, job, move.Source, move.Topic, move.Number, target, move.Old, next, db.ReachedTime(move.countedUntil))
	}
	_, err := tx.Exec(soughtSQL, job)
	return err
}
