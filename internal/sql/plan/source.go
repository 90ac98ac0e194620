package plan

import (
	"cmp"
	"fmt"
	"net"
	"net/url"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"pgweir/internal/format/decode"
	"pgweir/internal/source"
	"pgweir/internal/sql/option"
	"pgweir/internal/sql/syntax"
	"pgweir/internal/sql/value"
)

// connect reads a source's options: all of a Source but its columns and time.
func (p *planner) connect(t *syntax.CreateTable, hints []syntax.Option) (*Source, error) {
	o, connector, err := p.openTable(t, hints, streamed, kafkaConnector, upsertConnector, cdcConnector, filesystemConnector, datagenConnector)
	if err != nil {
		return nil, err
	}
	s := &Source{Name: t.Name.Last().Text, Schema: decode.Schema{Physical: physicalFields(t), Zone: p.job.Settings.Zone}}
	s.Schema.PrimaryKey = primaryKey(t, s.Schema.Physical)
	s.Schema.Identifying = fieldNames(s.Schema.Physical)
	switch connector {
	case cdcConnector:
		p.connectCDC(s, t, o)
	case filesystemConnector:
		err = p.connectFiles(s, o)
	case datagenConnector:
		err = p.connectGenerator(s, o)
	default:
		err = p.connectKafka(s, t, o, connector == upsertConnector)
	}
	if err != nil {
		return nil, err
	}
	// Without its stored rows, an upsert couldn't be told from an insert.
	s.AppendOnly = o.Flag("pgweir.append-only") && s.Format.Retracts() && !s.Format.Upsert
	s.Retracts = s.Format.Retracts() && !s.AppendOnly
	if t.Watermark != nil {
		p.adoptIdleTimeout(o)
	}
	for _, other := range p.sources {
		checkCommonTopic(s, other.Source, o)
	}
	return s, o.Err()
}

// checkCommonTopic makes sure that a topic which two tables name can be read once.
func checkCommonTopic(s, other *Source, o *option.Set) {
	common := slices.IndexFunc(s.Topics, func(topic string) bool { return slices.Contains(other.Topics, topic) })
	if common < 0 || s.Local() != nil || other.Local() != nil {
		return
	}
	start := s.Start
	start.Group = other.Start.Group
	switch topic := s.Topics[common]; {
	case s.Kafka != other.Kafka || s.CDC != nil && (s.CDC.URL != other.CDC.URL || s.CDC.Slot != other.CDC.Slot):
		o.Fail("connector", "%s also reads %s, over another connection; a job reads it once, so give both tables the same one", other.Name, topic)
	case !reflect.DeepEqual(start, other.Start) || !reflect.DeepEqual(s.End, other.End):
		o.Fail("scan.startup.mode", "%s also reads %s, from or to another place; a job reads it once, so give both the same scan options", other.Name, topic)
	}
}

func (p *planner) connectKafka(s *Source, t *syntax.CreateTable, o *option.Set, upsert bool) (err error) {
	p.subscribe(s, o)
	starts := []string{"group-offsets", "earliest-offset", "latest-offset", "timestamp", "specific-offsets"}
	if upsert {
		s.Format, err = decode.NewUpsertFormat(p.formatOptions(o), s.Schema.Physical, s.Schema.PrimaryKey)
		starts[0], starts[1] = starts[1], starts[0] // the first is the default, here earliest-offset
	} else {
		s.Format, err = decode.NewFormat(p.formatOptions(o), s.Schema.Physical)
	}
	reportFormatError(o, err)
	s.Start = p.bound(o, s.Topics, "scan.startup.", starts...)
	ends := []string{"unbounded", "latest-offset", "group-offsets", "timestamp", "specific-offsets"}
	if o.Choice("scan.bounded.mode", ends...) != "unbounded" {
		s.End = new(p.bound(o, s.Topics, "scan.bounded.", ends...))
	}
	s.Kafka, err = p.cluster(t, streamed, o, s.Topics)
	p.uses[len(p.uses)-1].pattern = s.Pattern
	return err
}

var specificOffset = regexp.MustCompile(`^\s*partition\s*:\s*(\d{1,9})\s*,\s*offset\s*:\s*(\d{1,18})\s*$`)

// bound reads where a scan starts or ends, from the options with a prefix. The first mode is the default.
func (p *planner) bound(o *option.Set, topics []string, prefix string, modes ...string) source.Bound {
	var b source.Bound
	switch o.Choice(prefix+"mode", modes...) {
	case "earliest-offset":
		return source.Bound{Mode: source.FromEarliest}
	case "latest-offset":
		return source.Bound{Mode: source.FromLatest}
	case "timestamp":
		o.Require(prefix+"timestamp-millis", "1767225600000")
		return source.Bound{Mode: source.FromTimestamp, Timestamp: o.Count(prefix+"timestamp-millis", 0)}
	case "specific-offsets":
		const example = "partition:0,offset:42;partition:1,offset:300"
		key := prefix + "specific-offsets"
		o.Require(key, example)
		b = source.Bound{Mode: source.FromOffsets, Offsets: map[source.Partition]int64{}}
		for pair := range strings.SplitSeq(strings.TrimRight(o.Text(key), "; "), ";") {
			match := specificOffset.FindStringSubmatch(pair)
			if match == nil || len(topics) != 1 {
				o.Fail(key, "'%s' is for a table with one topic, and looks like '%s'", key, example)
				break
			}
			number, _ := strconv.ParseInt(match[1], 10, 32)
			offset, _ := strconv.ParseInt(match[2], 10, 64)
			b.Offsets[source.Partition{Topic: topics[0], Number: int32(number)}] = offset
		}
	}
	b.Group = p.address(o, "properties.group.id", "")
	const resetKey = "properties.auto.offset.reset"
	reset := o.Choice(resetKey, "earliest", "latest", "none")
	if reset == "none" && prefix == "scan.startup." && b.Mode == source.FromGroup {
		o.Fail(resetKey, "'%s' = 'none' is not supported; say where a partition without an offset starts, with 'earliest' or 'latest'", resetKey)
	}
	b.OrLatest = reset == "latest"
	return b
}

var slotName = regexp.MustCompile(`^[a-z0-9_]{0,63}$`)

func (p *planner) connectCDC(s *Source, t *syntax.CreateTable, o *option.Set) {
	o.Require("table-name", "orders")
	slot := o.First("debezium.slot.name", "slot.name")
	c := &CDC{Schema: cmp.Or(o.Text("schema-name"), "public"), Table: o.Text("table-name"), Slot: o.Text(slot)}
	declared := cdcServer(o)
	p.locate(t, streamed, declared, c.Schema+"."+c.Table)
	if p.overrides(declared) {
		c.URL = p.override.URL
	} else {
		c.URL = p.cdcURL(o)
	}
	c.Publication = o.Text("debezium.publication.name")
	if strings.ContainsAny(c.Schema+c.Table, `*+?|[(\`) {
		o.Fail("table-name", "a pattern of tables is not supported; declare each table, and put UNION ALL between them")
	}
	if !slotName.MatchString(c.Slot) {
		o.Fail(slot, "a slot's name is at most %d lower-case letters, digits and underscores", maxIdentifier)
	}
	c.Snapshot = o.Choice("scan.startup.mode", "initial", "latest-offset") == "initial" &&
		o.Choice("debezium.snapshot.mode", "initial", "never", "no_data") == "initial"
	p.checkDebeziumOptions(s, o)
	for _, name := range t.Key {
		c.Key = append(c.Key, name.Text)
	}
	s.CDC = c
	s.Format = decode.Changes()
	s.Topics = []string{c.Schema + "." + c.Table}
	s.Start.Mode = source.FromLatest
	if c.Snapshot {
		s.Start.Mode = source.FromEarliest
	}
	p.fallbackURL = cmp.Or(p.fallbackURL, c.URL)
}

// checkDebeziumOptions refuses the values that would give other rows than pgweir reads.
func (p *planner) checkDebeziumOptions(s *Source, o *option.Set) {
	o.Choice("scan.read-changelog-as-append-only.enabled", "false")
	o.Choice("changelog-mode", "all", "upsert")
	const decimals = "debezium.decimal.handling.mode"
	const digitsOfDouble = 15
	rounded := slices.ContainsFunc(s.Schema.Physical, func(f value.Field) bool {
		return f.Type.Kind == value.KindDecimal && f.Type.Precision > digitsOfDouble
	})
	if o.Choice(decimals, "precise", "string", "double") == "double" && rounded {
		o.Fail(decimals, "'%s' = 'double' is not supported for a DECIMAL of more than %d digits, which is read exactly; remove the option", decimals, digitsOfDouble)
	}
	if o.Flag("debezium.slot.drop.on.stop") {
		p.note("'debezium.slot.drop.on.stop' has no effect: the slot stays so that no change is lost, until pgweir reset drops it")
	}
}

// cdcServer returns the database that the file gives a postgres-cdc table.
func cdcServer(o *option.Set) server {
	host, _ := o.Peek("hostname")
	port, _ := o.Peek("port")
	database, _ := o.Peek("database-name")
	if host == "" {
		return server{}
	}
	return server{address: option.DatabaseAddress(strings.Trim(host, "[] "), port, database)}
}

func (p *planner) cdcURL(o *option.Set) string {
	o.Require("hostname", "localhost")
	o.Require("database-name", "postgres")
	query := url.Values{}
	for _, key := range o.Keys() {
		if parameter, ok := strings.CutPrefix(key, "debezium.database."); ok {
			query.Set(parameter, p.address(o, key, ""))
		}
	}
	host := net.JoinHostPort(strings.Trim(p.address(o, "hostname", nowhere), "[] "), cmp.Or(p.address(o, "port", "5432"), "5432"))
	text := fmt.Sprintf("postgres://%s/%s?%s", host, url.PathEscape(p.address(o, "database-name", "")), query.Encode())
	address, err := option.ParsePostgres(text, p.address(o, "username", ""), p.address(o, "password", ""))
	if err != nil {
		o.Fail("hostname", "'hostname' and 'port' take a host's name and a number, as in 'localhost' and '5432'")
	}
	return address.URL
}
