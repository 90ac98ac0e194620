package syntax_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"pgweir/internal/sql/syntax"
	"pgweir/internal/sql/value"
)

func parse(text string) (*syntax.Script, error) {
	return syntax.Parse(syntax.File{Name: "job.sql", Text: []byte(text)}, func(key string) bool { return key == "url" || key == "topic" })
}

func show(e *syntax.Expr) string {
	switch e.Kind {
	case syntax.Reference:
		return e.Path.String()
	case syntax.Constant:
		if e.Type.Kind == value.KindInterval || e.Type.Kind == value.KindMonths {
			return fmt.Sprint(e.Value.Int())
		}
		return e.Value.Text()
	case syntax.Number, syntax.String:
		return e.Text
	}
	parts := []string{e.Text}
	for _, arg := range e.Args {
		parts = append(parts, show(arg))
	}
	if e.Kind == syntax.Cast {
		parts = append(parts, e.Type.String())
	}
	return "(" + strings.Join(parts, " ") + ")"
}

var expressions = map[string]string{
	"-a + b * 2 - -1":                            "(- (+ (- a) (* b 2)) -1)",
	"not a = 1 or b is not null and c != 2":      "(OR (NOT (= a 1)) (AND (IS NOT NULL b) (<> c 2)))",
	"a NOT BETWEEN 1 AND 2 AND b NOT IN (3)":     "(AND (NOT (BETWEEN a 1 2)) (NOT (IN b 3)))",
	"CASE a WHEN 1, 2 THEN 'it''s' ELSE b END":   "(CASE (IN a 1 2) it's b)",
	"`the user`.tags[1].`from`":                  "(FIELD (ITEM the user.tags 1) from)",
	"TRIM(LEADING 'x' FROM a)":                   "(TRIM LEADING x a)",
	"POSITION('x' IN a || b FROM 2)":             "(POSITION x (|| a b) 2)",
	"timestampdiff(minutes, a, FLOOR(b TO DAY))": "(TIMESTAMPDIFF MINUTE a (FLOOR b DAY))",
	"CAST(a AS ARRAY<DEC(5, 2) NOT NULL>)":       "(CAST a ARRAY<DECIMAL(5, 2)>)",
	"TIMESTAMP '2026-01-01 00:00:00.25'":         "(CAST 2026-01-01 00:00:00.25 TIMESTAMP(2))",
	"INTERVAL '0.25' seconds":                    "250000",
	"INTERVAL '010' SECOND":                      "10000000",
	"INTERVAL '-1 00:00:01.5' DAY(2) TO SECOND":  "-86401500000",
	"INTERVAL '1-2' YEAR TO MONTH":               "14",
}

func TestExpressions(t *testing.T) {
	for sql, want := range expressions {
		script, err := parse("INSERT INTO t SELECT " + sql + " FROM s")
		require.NoError(t, err)
		require.Equal(t, want, show(script.Statements[0].(*syntax.Insert).Query.Union[0].Select.Items[0].Expr))
	}
}

const everything = `-- café
SET 'a' = 'b'; set pipeline.jars = file:///opt/a.jar
; RESET; ADD JAR 'x.jar'; USE CATALOG c; DROP TEMPORARY TABLE IF EXISTS c.d.t;;
CREATE TEMPORARY TABLE IF NOT EXISTS t (
  id BIGINT NOT NULL COMMENT 'key', timestamp TIMESTAMP(3) WITH LOCAL TIME ZONE METADATA VIRTUAL, value DOUBLE PRECISION,
  m MAP<STRING, ROW(a INT 'note', b INT ARRAY)>, CONSTRAINT pk PRIMARY KEY (id) NOT ENFORCED
) COMMENT 'table' PARTITIONED BY (id) WITH ('topic' = 't');
BEGIN STATEMENT SET;
INSERT INTO u (a) (SELECT /*+ STATE_TTL('t' = '1d') */ t.* FROM t /*+ OPTIONS('topic' = 'x'), OTHER(1) */ AS t);
END;
EXECUTE STATEMENT SET BEGIN INSERT INTO u SELECT * FROM SESSION(TABLE t PARTITION BY a, b, DESCRIPTOR(ts), INTERVAL '1' HOUR); END`

func TestFilesAsSaved(t *testing.T) {
	clean, err := parse(everything)
	require.NoError(t, err)
	require.Len(t, clean.Statements, 8)
	require.Equal(t, "file:///opt/a.jar", clean.Statements[1].(*syntax.Set).Value)
	saved := []string{"\uFEFF" + everything, strings.ReplaceAll(everything, "\n", "\r\n"), strings.ReplaceAll(everything, "\n", "\r")}
	for _, order := range []unicode.Endianness{unicode.LittleEndian, unicode.BigEndian} {
		text, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(everything)
		require.NoError(t, err)
		saved = append(saved, text)
	}
	for _, text := range saved {
		script, err := parse(text)
		require.NoError(t, err)
		require.Equal(t, clean, script)
	}
}

func TestErrorShowsItsLine(t *testing.T) {
	_, err := parse("CREATE TABLE t (a INT) WITH (\n\t'pasword' = 'hunter2', 'topic' = 'é' 'url' = 'x')")
	require.EqualError(t, err, "job.sql:2:39: expected a comma or ), but found a string\n"+
		"   'pasword' = '****', 'topic' = 'é' 'url' = 'x')\n"+
		"                                     ^")
}

func TestErrorsNameTheCause(t *testing.T) {
	const selecting = "INSERT INTO t SELECT "
	for _, test := range [][2]string{
		{"SET ‘a’ = ‘b’", "curly quote"},
		{selecting + `"a" FROM s`, "no double quotes"},
		{selecting + "a::int FROM s", "CAST(value AS type)"},
		{selecting + "a, FROM s", "nothing follows this comma"},
		{selecting + "order FROM s", "`backticks`"},
		{selecting + "a FROM s WHERE a == 1", "not =="},
		{selecting + "a FROM s\n" + selecting + "a FROM s", "2:1: expected ; to end"},
		{selecting + "a FROM s GROUP BY CUBE (a, b, c, d, e, f, g, h, i)", "more than 256 grouping sets"},
		{selecting + "ABS(SELECT a FROM t) FROM s", "parentheses of its own"},
		{selecting + "INTERVAL '5 minutes' FROM s", "unit after the quotes"},
		{"SET 'a' = 'b;\nSET 'c' = 'd';", "1:11: this quote is never closed"},
		{"CREATE TABLE t (a TEXT)", "calls it STRING"},
		{"CREATE TEMPORARY SYSTEM FUNCTION f AS 'x'", "user-defined functions"},
		{"BEGIN STATEMENT SET;", "never ends"},
		{"CRAETE TABLE t", "did you mean CREATE?"},
		{"S\x00E\x00T\x00", "UTF-16"},
		{"SET 'a' = 'caf\xe9'", "not UTF-8"},
		{strings.Repeat(" ", syntax.MaxFileSize+1), "1 MB"},
		{strings.Repeat(";", syntax.MaxTokens+2), "words and signs"},
		{selecting + strings.Repeat("(", 100_000), "nested more than"},
		{selecting + strings.Repeat("- ", 100_000), "nested more than"},
		{selecting + strings.Repeat("a + ", 100_000), "chains more than"},
		{"CREATE TABLE t (a " + strings.Repeat("ARRAY<", 100_000), "nested more than"},
	} {
		_, err := parse(test[0])
		require.ErrorContains(t, err, test[1])
	}
}

func TestSecretsAreMaskedInBrokenFiles(t *testing.T) {
	for _, text := range []string{
		`'password' = 'it's hunter2'`, `"password" = "hunter2"`, `‘password’ = ‘hunter2’`, `'password': 'hunter2'`, `'password' 'hunter2'`,
		`password = hunter2`, `'password' = hunter2`, `'password' = 'hunter2`, `'url' = 'postgres://me:a/b@hunter2@db' x`,
		`'url' = 'postgres:me:hunter2@db/app' x`, `'url' = 'me:a/hunter2@db' x`, `'url' = 'me:/hunter2//@db' x`,
	} {
		_, err := parse("CREATE TABLE t WITH (" + text + ")")
		require.Error(t, err)
		require.NotContains(t, err.Error(), "hunter2")
	}
}

func FuzzParse(f *testing.F) {
	f.Add(everything)
	for sql := range expressions {
		f.Add("INSERT INTO t SELECT " + sql + " FROM s")
	}
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := parse(text); err != nil {
			require.IsType(t, &syntax.Error{}, err)
		}
	})
}
