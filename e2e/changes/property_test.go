package changes

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"pgweir/e2e/changes/workload"
	"pgweir/e2e/harness"
	"pgweir/internal/testenv"
)

var seeds = flag.Uint64("seeds", 1, "how many workloads to draw for each kind of table")

const rounds = 3

func eachWorkload(t *testing.T, test func(t *testing.T, identity workload.Identity, seed uint64)) {
	for i, identity := range []workload.Identity{workload.PrimaryKey, workload.DeferrableKey, workload.NoKey} {
		for draw := range *seeds {
			seed := 3*draw + uint64(i)
			t.Run(fmt.Sprint(identity, " ", seed), func(t *testing.T) {
				t.Parallel()
				test(t, identity, seed)
			})
		}
	}
}

func TestPostgresTableGivesTheBatchAnswer(t *testing.T) {
	eachWorkload(t, func(t *testing.T, identity workload.Identity, seed uint64) {
		job := harness.NewJob(t, workload.Job(workload.Columns, fromPostgres))
		table := workload.New(job.DB, identity, seed)
		table.Truncates = true
		job.RunToEnd()
		for range rounds {
			run := job.Start()
			table.Change(8)
			run.Kill()
			table.Change(3)
			job.RunToEnd()
			table.Check(job.DB)
		}
	})
}

// logChanges has a trigger write what Debezium would send: an UPDATE of the key is a delete
// and an insert, a tombstone follows each delete, and without the full replica identity an
// update has no row before and a delete has only the key.
const logChanges = `
	CREATE TABLE log (lsn serial, id int, event text);
	CREATE FUNCTION send(op text, before items, after items) RETURNS void LANGUAGE sql AS $$
		INSERT INTO log (id, event) SELECT coalesce(after.id, before.id), json_build_object('op', op,
			'before', CASE WHEN FULL_IDENTITY THEN to_json(before) WHEN op = 'd' THEN json_build_object('id', before.id, 'k', '', 'v', 0) END,
			'after', to_json(after), 'source', json_build_object('txId', txid_current(), 'lsn', (SELECT count(*) + 1 FROM log)));
		INSERT INTO log (id) SELECT before.id WHERE op = 'd';
	$$;
	CREATE FUNCTION log_change() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
		IF TG_OP = 'TRUNCATE' THEN PERFORM send('t', NULL, NULL);
		ELSIF TG_OP = 'UPDATE' AND OLD.id = NEW.id THEN PERFORM send('u', OLD, NEW);
		ELSE
			IF TG_OP <> 'INSERT' THEN PERFORM send('d', OLD, NULL); END IF;
			IF TG_OP <> 'DELETE' THEN PERFORM send('c', NULL, NEW); END IF;
		END IF;
		RETURN NULL;
	END $$;
	CREATE TRIGGER log_rows AFTER INSERT OR UPDATE OR DELETE ON items FOR EACH ROW EXECUTE FUNCTION log_change();
	CREATE TRIGGER log_truncation AFTER TRUNCATE ON items EXECUTE FUNCTION log_change();
	SELECT send('r', NULL, items) FROM items`

func TestDebeziumTopicGivesTheBatchAnswer(t *testing.T) {
	eachWorkload(t, func(t *testing.T, identity workload.Identity, seed uint64) {
		random := rand.New(rand.NewPCG(seed, 1))
		keyed := identity != workload.NoKey
		partitions, columns := 1, workload.Columns
		if keyed {
			partitions = 3
		}
		if keyed && seed%2 == 1 {
			columns += byID
		}
		topic := testenv.Topic(t, partitions)
		job := harness.NewJob(t, workload.Job(columns, fromDebezium), "ITEMS="+topic)
		table := workload.New(job.DB, identity, seed)
		table.Truncates = true
		job.Query(strings.ReplaceAll(logChanges, "FULL_IDENTITY", strconv.FormatBool(identity != workload.PrimaryKey)))
		sent := 0
		send := func(from int) {
			var records []*kgo.Record
			for _, line := range job.Query(fmt.Sprintf(`SELECT id, coalesce(event, '') FROM log ORDER BY lsn OFFSET %d`, from)) {
				idText, event, _ := strings.Cut(line, "|")
				record := &kgo.Record{Topic: topic, Value: bytesOrNil(event)}
				if id, err := strconv.Atoi(idText); err == nil && keyed {
					record.Key = []byte(key(id))
					record.Partition = int32(max(id, -id) % partitions)
				}
				// A connector that starts again never begins with a tombstone.
				if len(records) > 0 || event != "" {
					records = append(records, record)
				}
				from++
			}
			testenv.ProduceRecords(t, records...)
			sent = from
		}
		for range rounds {
			run := job.Start()
			table.Change(5)
			send(sent)
			table.Change(5)
			if keyed {
				sent = random.IntN(sent + 1)
			}
			send(sent)
			run.Kill()
			job.RunToEnd()
			table.Check(job.DB)
		}
	})
}
