package sources_test

import (
	"testing"

	"pgweir/e2e/harness"
	"pgweir/internal/testenv"
)

func TestProtobufAndPlainAvroThroughKafka(t *testing.T) {
	t.Parallel()
	schema := writeFile(t, t.TempDir(), "order.proto", `syntax = "proto3"; message Order { int32 id = 1; map<int64, string> names = 2; }`)
	variables := []string{"SCHEMA=" + schema, "FIRST=" + testenv.Topic(t, 1), "SECOND=" + testenv.Topic(t, 1)}
	const tables = `CREATE TABLE orders (id INT, names MAP<BIGINT, STRING>) WITH ('connector' = 'kafka', 'topic' = '${FIRST}',
			'format' = 'protobuf', 'protobuf.file' = '${SCHEMA}', 'protobuf.message-class-name' = 'com.example.Order');
		CREATE TABLE named (id INT NOT NULL, name STRING) WITH ('connector' = 'kafka', 'topic' = '${SECOND}', 'format' = 'avro');
		CREATE TABLE numbers (n INT) WITH ('connector' = 'datagen', 'fields.n.kind' = 'sequence', 'fields.n.start' = '0', 'fields.n.end' = '1');`
	job := harness.NewJob(t, "", variables...)
	for _, step := range []struct{ name, sql string }{
		{"write", "INSERT INTO orders SELECT n, MAP[CAST(n AS BIGINT), 'one'] FROM numbers"},
		{"convert", "INSERT INTO named SELECT id, names[1] FROM orders"},
		{"read", into("copies", "id INT, name STRING", "SELECT * FROM named")},
	} {
		job.Write(tables + step.sql)
		job.RunToEnd("--name", step.name)
	}
	job.Expect("SELECT * FROM copies", "0|NULL", "1|one")
}
