package plan

import (
	"net"
	"slices"
	"strings"

	"pgweir/internal/source"
	"pgweir/internal/sql/option"
	"pgweir/internal/sql/syntax"
)

// --postgres and --kafka each stand for one server, while a job file may name
// several. This file decides which tables they reach, and refuses a job that
// would read what it writes.

// role is what a job does with a table.
type role string

const (
	streamed role = "read as a stream"
	lookedUp role = "looked up"
	written  role = "written to"
)

// server is a Postgres database or a Kafka cluster, as a job file spells it.
type server struct {
	kafka bool
	// address is host:port/database, or the brokers with commas between them. It is
	// "" if the file gives none. An unset variable stands in it as its own name.
	address string
	unset   bool // a cluster's address has an unset variable
}

// tableUse is one use of a table by the job.
type tableUse struct {
	name      syntax.Name
	role      role
	declared  server          // where the file puts the table
	connected server          // where the job looks for it, given the overrides
	objects   []string        // its topics, or its one schema.table
	pattern   *source.Pattern // selects its topics instead
}

// serverSet holds the servers that the overrides leave alone.
type serverSet map[server]bool

func kafkaServer(brokers string, complete bool) server {
	list := strings.Fields(strings.ReplaceAll(brokers, ",", " "))
	for i, broker := range list {
		if _, address, hasListener := strings.Cut(broker, "://"); hasListener {
			broker = address
		}
		if host, port, err := net.SplitHostPort(broker); err == nil {
			broker = net.JoinHostPort(option.CanonicalHost(host), port)
		}
		list[i] = broker
	}
	return server{kafka: true, address: strings.Join(list, ","), unset: !complete}
}

func postgresServer(url string) server {
	if address, err := option.ParsePostgres(url, "", ""); err == nil {
		return server{address: address.Database}
	}
	return server{address: strings.TrimSpace(url)}
}

// same reports whether two servers are one. Two clusters are one if they have a broker in common.
func (s server) same(other server) bool {
	if s.kafka && other.kafka {
		return overlap(strings.Split(s.address, ","), strings.Split(other.address, ","))
	}
	return s.kafka == other.kafka && s.address == other.address
}

func overlap(a, b []string) bool {
	return slices.ContainsFunc(a, func(item string) bool { return slices.Contains(b, item) })
}

func allSame(servers []server) bool {
	return !slices.ContainsFunc(servers, func(s server) bool { return !s.same(servers[0]) })
}

// overrides reports whether --postgres or --kafka replaces a server's address.
func (p *planner) overrides(s server) bool {
	if s.kafka {
		return len(p.options.Kafka) > 0 && !p.spared[s]
	}
	return p.override != nil && !p.spared[s]
}

// locate records a use of a table.
func (p *planner) locate(t *syntax.CreateTable, r role, declared server, objects ...string) {
	use := tableUse{name: t.Name.Last(), role: r, declared: declared, connected: declared, objects: objects}
	switch {
	case !p.overrides(declared):
	case declared.kafka:
		use.connected = p.kafkaOverride()
	default:
		use.connected = server{address: p.override.Database}
	}
	p.uses = append(p.uses, use)
}

func (p *planner) kafkaOverride() server {
	return kafkaServer(strings.Join(p.options.Kafka, ","), true)
}

// declaredServers lists the servers that the file names for some uses.
func (p *planner) declaredServers(wanted func(tableUse) bool) []server {
	var servers []server
	for _, use := range p.uses {
		if wanted(use) && use.declared.address != "" {
			servers = append(servers, use.declared)
		}
	}
	return servers
}

// serversToSpare returns the servers in the file that the overrides don't stand for.
func (p *planner) serversToSpare() (serverSet, error) {
	clusters, err := p.otherClusters()
	spared := serverSet{}
	for _, s := range slices.Concat(p.otherDatabases(), clusters) {
		spared[s] = true
	}
	return spared, err
}

// otherDatabases lists the databases besides the job's own. The job's own holds its result
// tables or, if the job has none, all its lookup tables.
func (p *planner) otherDatabases() []server {
	if p.override == nil {
		return nil
	}
	own := p.declaredServers(func(use tableUse) bool { return !use.declared.kafka && use.role == written })
	if !slices.ContainsFunc(p.job.Sinks, func(s *Sink) bool { return s.Table != nil }) {
		if lookups := p.declaredServers(func(use tableUse) bool { return use.role == lookedUp }); allSame(lookups) {
			own = lookups
		}
	}
	return p.declaredServers(func(use tableUse) bool {
		return !use.declared.kafka && !slices.ContainsFunc(own, use.declared.same)
	})
}

// otherClusters lists the clusters that --kafka doesn't stand for. Among several, --kafka stands
// for a cluster that has one of its brokers, and for one whose address the file leaves open.
func (p *planner) otherClusters() ([]server, error) {
	clusters := p.declaredServers(func(use tableUse) bool { return use.declared.kafka })
	if len(p.options.Kafka) == 0 || allSame(clusters) {
		return nil, nil
	}
	open := p.declaredServers(func(use tableUse) bool { return use.declared.kafka && use.declared.unset })
	others := slices.DeleteFunc(slices.Clone(clusters), func(s server) bool {
		return s.same(p.kafkaOverride()) || s.unset && allSame(open)
	})
	unaddressed := slices.ContainsFunc(p.uses, func(use tableUse) bool { return use.declared == server{kafka: true} })
	if len(others) == len(clusters) && len(open) == 0 && !unaddressed {
		return nil, syntax.Outside("--kafka").Errorf("the job's tables are on several Kafka clusters, and --kafka or PGWEIR_KAFKA can't stand for them all; " +
			"leave it out, or leave 'properties.bootstrap.servers' out of the tables that it is meant for")
	}
	return others, nil
}

// checkLoops refuses a job that reads a table or a topic which it writes.
func (p *planner) checkLoops() error {
	for _, sink := range p.uses {
		if sink.role != written {
			continue
		}
		for _, read := range p.uses {
			common := overlap(read.objects, sink.objects) || slices.ContainsFunc(sink.objects, read.pattern.Matches)
			if read.role == written || !read.connected.same(sink.connected) || !common {
				continue
			}
			what := "result table"
			if sink.declared.kafka {
				what = "sink topic"
			}
			return read.name.Errorf("the job reads its own %s: %s is %s and %s is written to, and both are %s on the same server; "+
				"write somewhere else, or make two jobs", what, read.name.Text, read.role, sink.name.Text, sink.objects[0])
		}
	}
	return nil
}
