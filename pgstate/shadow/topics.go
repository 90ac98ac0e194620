package shadow

import (
	"log/slog"

	"pgweir/internal/pgwire"
	"pgweir/internal/source"
	"pgweir/internal/sql/plan"
	"pgweir/pgstate/db"
	"pgweir/pgstate/sink"
	"pgweir/pgstate/statement"
	"pgweir/windows"
)

// TopicReader gives take all that a sink's topic holds, once the job's records are all there.
// It calls take from one goroutine at a time.
type TopicReader func(tx *db.Tx, topic *plan.TopicSink, take func([]source.Record) error) error

// sender sends one topic the difference between its old rows and its new.
type sender struct {
	*Rebuild
	*target
	tx     *db.Tx
	read   TopicReader
	log    *slog.Logger
	ledger string // the shadow job's, quoted
	sent   int64

	sentRecords *statement.Relation
}

// topicDifference is the data of topic_difference.sql. Old and New are queries of records: a place
// in their order, a key and a value.
type topicDifference struct {
	Old, New        string
	Upsert, Changes bool
}

func (s *sender) sendDifference() error {
	if s.delivery == discard || s.delivery == fromNowOn && !s.hasLedger() {
		return nil
	}
	topic := s.sink.Topic
	difference := topicDifference{Upsert: topic.Upsert, Changes: topic.Changes, Old: noRecordsSQL}
	wanted := s.originsAfterCut()
	switch {
	case s.delivery == fromNowOn:
		wanted += " AND " + s.originsUnsent()
	case s.delivery == readBack:
		if err := s.readTopic(); err != nil {
			return err
		}
		difference.Old = heldRecordsSQL.Render(s.sentRecords.Name)
	case s.oldLedger != "":
		difference.Old = ledgerRecordsSQL.Render(ledgerRows{s.oldLedger, wanted})
	}
	if s.holdsRecords() {
		difference.New = heldRecordsSQL.Render(statement.Ident("pgweir", s.tableOf(s.target)))
	} else {
		difference.New = ledgerRecordsSQL.Render(ledgerRows{s.ledger, wanted})
	}
	if err := s.tx.Script(topicDifferenceSQL.Render(difference)); err != nil {
		return err
	}
	return s.sendCursor()
}

// ledgerRows is the data of ledgerRecordsSQL.
type ledgerRows struct{ Name, Wanted string }

// originsUnsent returns a condition on the windows that the old job had not published.
func (s *sender) originsUnsent() string {
	published := windows.MinTime
	for _, stage := range s.storedStages {
		published = max(published, stage.Published)
	}
	switch {
	case len(s.storedStages) == 0:
		return "false"
	case published == windows.MinTime:
		return "true"
	default:
		return "pgweir_end > " + statement.Literal(spellTime(published))
	}
}

// readTopic copies what the topic has had into a table, for the length of the comparison.
func (s *sender) readTopic() error {
	s.sentRecords = sink.HeldRecords(s.tableOf(s.target) + "_sent")
	if err := s.tx.Script(createRecordsSQL.Render(s.sentRecords.Name)); err != nil {
		return err
	}
	return s.read(s.tx, s.sink.Topic, func(records []source.Record) error {
		tuples := make([]pgwire.Tuple, len(records))
		for i, record := range records {
			tuples[i] = pgwire.AppendField(pgwire.AppendField(nil, record.Key), record.Value)
		}
		if len(tuples) == 0 {
			return s.tx.Script("SELECT") // so that the transaction isn't taken for abandoned
		}
		return s.tx.CopyRows(s.sentRecords, tuples)
	})
}

// sendCursor sends the records of topic_difference.sql, in which those to take back come first.
func (s *sender) sendCursor() error {
	writer, err := sink.NewTopicWriter(s.tx, s.sink, s.UUID, s.Job.Settings.Zone, s.log)
	if err != nil {
		return err
	}
	var retracted, added []pgwire.Tuple
	err = s.tx.Fetch("difference", func(fields [][]byte) {
		s.sent++
		if retracts := fields[0][0] != 0; retracts {
			retracted = append(retracted, db.JoinFields(nil, fields[1:]))
		} else {
			added = append(added, db.JoinFields(nil, fields[1:]))
		}
	}, func() error {
		err := writer.Write(retracted, added)
		retracted = nil
		added = nil
		return err
	})
	if err == nil && s.delivery == readBack {
		err = s.tx.Script("DROP TABLE " + s.sentRecords.Name)
	}
	return err
}
