package changes

import "testing"

const tenThousand = `INSERT INTO items SELECT i, i FROM generate_series(1, 10000) AS i`

func TestMirrorFollowsAShiftOfItsKeys(t *testing.T) {
	job := postgresJob(t, `CREATE TABLE items (id int PRIMARY KEY DEFERRABLE, v int); ALTER TABLE items REPLICA IDENTITY FULL;`+tenThousand,
		items("id INT, v INT"+byID, fromPostgres)+mirror)
	job.RunToEnd()
	job.Query(`UPDATE items SET id = id + 1`)
	job.RunToEnd()
	job.Expect(`SELECT count(*), min(id), bool_and(id = v + 1) FROM mirror`, "10000|2|t")
}

func TestRowsSwapAndShareTheSinksKey(t *testing.T) {
	job := postgresJob(t, `CREATE TABLE items (id int PRIMARY KEY, v int); ALTER TABLE items REPLICA IDENTITY FULL; INSERT INTO items VALUES (1, 10), (2, 20)`,
		items("id INT, v INT", fromPostgres)+into("by_v", "v INT, id INT, PRIMARY KEY (v) NOT ENFORCED", "SELECT v, id FROM items"))
	job.RunToEnd()
	for _, step := range [][]string{
		{`UPDATE items SET v = 30 - v`, "10|2", "20|1"},
		{`INSERT INTO items VALUES (3, 10)`, "10|3", "20|1"},
		{`DELETE FROM items WHERE id = 3`, "10|2", "20|1"},
	} {
		job.Query(step[0])
		job.RunToEnd()
		job.Expect(`TABLE by_v`, step[1:]...)
	}
}

func TestRenamedEnumValueIsCountedOnce(t *testing.T) {
	job := postgresJob(t, `CREATE TYPE mood AS ENUM ('sad'); CREATE TABLE items (id int PRIMARY KEY, k mood, v int);
		ALTER TABLE items REPLICA IDENTITY FULL; INSERT INTO items VALUES (1, 'sad', 1)`,
		items("id INT, k STRING, v INT", fromPostgres)+
			into("moods", "k STRING, n BIGINT, total INT, PRIMARY KEY (k) NOT ENFORCED", "SELECT k, COUNT(*), SUM(v) FROM items GROUP BY k"))
	job.RunToEnd()
	job.Query(`ALTER TYPE mood RENAME VALUE 'sad' TO 'blue'`)
	job.Query(`UPDATE items SET v = 2`)
	job.RunToEnd()
	job.Expect(`TABLE moods`, "blue|1|2")
}

func TestLookupIsTakenBackAsItWasFound(t *testing.T) {
	job := postgresJob(t, `CREATE TABLE items (id int PRIMARY KEY, v int); INSERT INTO items VALUES (1, 1), (2, 1);
		CREATE TABLE tags (v int, tag text); INSERT INTO tags VALUES (1, 'old'), (1, 'both')`,
		items("id INT, v INT, seen AS PROCTIME()", fromPostgres)+
			`CREATE TABLE tags (v INT, tag STRING) WITH ('connector' = 'jdbc', 'url' = 'jdbc:postgresql://postgres/postgres', 'table-name' = 'tags');`+
			into("tagged", "tag STRING, n BIGINT, PRIMARY KEY (tag) NOT ENFORCED",
				"SELECT tag, COUNT(*) FROM items JOIN tags FOR SYSTEM_TIME AS OF items.seen ON tags.v = items.v GROUP BY tag"))
	job.RunToEnd()
	job.Query(`UPDATE tags SET tag = 'new' WHERE tag = 'old'; DELETE FROM items WHERE id = 1; INSERT INTO items VALUES (3, 1)`)
	job.RunToEnd()
	job.Expect(`TABLE tagged`, "old|1", "new|1", "both|2")
}

func TestReplayNeverBringsBackAnOldRow(t *testing.T) {
	for name, kind := range map[string]struct{ declared, created string }{"keyed": {byID, ", PRIMARY KEY (id)"}, "keyless": {}} {
		t.Run(name, func(t *testing.T) {
			job := postgresJob(t, `CREATE TABLE items (id int PRIMARY KEY, v int); ALTER TABLE items REPLICA IDENTITY FULL;
				CREATE TABLE mirror (id int, v int CONSTRAINT small CHECK (v < 100)`+kind.created+`)`,
				items("id INT, v INT", fromPostgres)+into("mirror", "id INT, v INT"+kind.declared, "SELECT id, v FROM items"))
			job.RunToEnd()
			job.Query(`INSERT INTO items VALUES (1, 100), (2, 200), (3, 300)`)
			job.RunToEnd()
			job.Expect(letters, "3")
			job.Query(`DELETE FROM items WHERE id = 1; UPDATE items SET v = 2 WHERE id = 2`)
			job.RunToEnd()
			job.Query(`ALTER TABLE mirror DROP CONSTRAINT small`)
			job.Command("replay", job.Path).Exits(0)
			job.Expect(`TABLE mirror`, "2|2", "3|300")
			job.Expect(letters, "0")
		})
	}
}

func TestMendedPayloadIsReplayed(t *testing.T) {
	for name, key := range map[string]string{"keyed": "PRIMARY KEY", "keyless": ""} {
		t.Run(name, func(t *testing.T) {
			job := postgresJob(t, `CREATE TABLE items (id int `+key+`, v text); ALTER TABLE items REPLICA IDENTITY FULL`,
				items("id INT, v INT", fromPostgres)+totals)
			job.RunToEnd()
			job.Query(`INSERT INTO items VALUES (1, 'bad1'), (2, '5'); UPDATE items SET v = 'bad2' WHERE id = 1`)
			job.RunToEnd()
			job.Query(`UPDATE pgweir.dead_letters SET payload = convert_to(replace(convert_from(payload, 'UTF8'), 'bad', '1'), 'UTF8')`)
			job.Command("replay", job.Path).Exits(0)
			job.Expect(`TABLE totals`, "1|2|17")
			job.Query(`DELETE FROM items WHERE id = 1`)
			job.RunToEnd()
			job.Expect(`TABLE totals`, "1|1|5")
		})
	}
}

func TestRefusedDeletionIsTriedAgain(t *testing.T) {
	job := postgresJob(t, `CREATE TABLE items (id int PRIMARY KEY, v int); INSERT INTO items VALUES (1, 10), (2, 20), (3, 30)`,
		items("id INT, v INT", fromPostgres)+into("by_v", "v INT, id INT, PRIMARY KEY (v) NOT ENFORCED", "SELECT v, id FROM items"))
	job.RunToEnd()
	job.Query(`CREATE TABLE holds (v int REFERENCES by_v); INSERT INTO holds VALUES (10), (20), (30)`)
	job.Query(`DELETE FROM items WHERE id = 1; UPDATE items SET v = 21 WHERE id = 2`)
	job.RunToEnd()
	job.Query(`TRUNCATE items; INSERT INTO items VALUES (2, 21)`)
	job.RunToEnd()
	job.Expect(`TABLE by_v`, "10|1", "20|2", "21|2", "30|3")
	job.Expect(letters, "3")
	job.Query(`DELETE FROM holds`)
	job.Command("replay", job.Path).Exits(0)
	job.Expect(`TABLE by_v`, "21|2")
	job.Expect(letters, "0")
}
