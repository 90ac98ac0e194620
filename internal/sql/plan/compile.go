package plan

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"pgweir/internal/kafkaconf"
	"pgweir/internal/sql/expr"
	"pgweir/internal/sql/option"
	"pgweir/internal/sql/syntax"
)

// The limits of a job.
const (
	maxNameLength = 200
	maxInserts    = 200
	maxStages     = 200
	maxTables     = 2000 // and views
	maxColumns    = 2000
	maxSteps      = 2000 // of one flow, with each condition of a WHERE as one
	maxWindows    = 100_000
	// maxWork bounds time and memory. It counts columns and the parts of
	// expressions, again each time that a view or a column is written out.
	maxWork = 400_000
)

// Options is what the command line adds to the job files.
type Options struct {
	Name      string
	Postgres  string                      // replaces the address and login of the job's own database
	Kafka     []string                    // replaces the brokers of the job's Kafka cluster
	Set       map[string]string           // wins over SET statements
	LookupEnv func(string) (string, bool) // nil for the process's environment
	// Offline tolerates unset variables in addresses, topics and logins, for a
	// plan that won't connect to them.
	Offline bool
	// PlainKafka is for a trial on throwaway servers. It drops the Kafka tables' TLS
	// and login, and has Postgres and Kafka replace every address.
	PlainKafka bool
}

// Load reads job files and compiles them. Its error is a *syntax.Error.
func Load(paths []string, options Options) (*Job, error) {
	files := make([]syntax.File, len(paths))
	for i, path := range paths {
		text, err := readFile(path)
		if err != nil {
			if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
				err = pathErr.Err
			}
			return nil, syntax.Outside(path).Errorf("can't read the job file: %v", err)
		}
		files[i] = syntax.File{Name: path, Text: text}
	}
	return Compile(files, options)
}

func readFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, syntax.MaxFileSize+1))
}

// planner holds one compilation. An INSERT is bound into a tree of nodes, the
// tree is lowered into drafts of flows and stages, and when all INSERTs are
// drafted they are put in order and laid out as the Job.
type planner struct {
	options Options
	env     option.Env
	job     *Job
	emit    string // pgweir.emit, or ""

	dropsNulls     bool            // table.exec.sink.not-null-enforcer is DROP
	setIdleTimeout *time.Duration  // table.exec.source.idle-timeout, if it is set
	idleTimeouts   []time.Duration // of the sources that were given one

	replaced map[*syntax.CreateTable]bool // see script
	uses     []tableUse
	spared   serverSet
	override *option.Postgres // Options.Postgres
	database string           // that of the result tables
	fallback string           // the URL of a table that is read, for a job without result tables
	clusters map[string]*kafkaconf.Config
	readers  []*reader

	computed map[*expr.Expr]string // the names of computed columns
	hidden   map[string]string     // what to print for strings that came from the environment

	at          syntax.Pos // the INSERT in hand
	depth, work int
	ids         int
}

// Compile plans job files, read as one. Its error is a *syntax.Error.
func Compile(files []syntax.File, options Options) (*Job, error) {
	if len(files) == 0 {
		return nil, syntax.Outside("pgweir").Errorf("name a job file")
	}
	p, err := compile(files, options, nil)
	if err != nil {
		return nil, err
	}
	if options.PlainKafka {
		return p.job, nil
	}
	// Only a plan shows which tables are used, and so which ones an override must not reach.
	spared, err := p.serversToSpare()
	if err == nil && len(spared) > 0 {
		p, err = compile(files, options, spared)
	}
	if err != nil {
		return nil, err
	}
	if err := p.checkLoops(); err != nil {
		return nil, err
	}
	return p.job, nil
}

func compile(files []syntax.File, options Options, spared serverSet) (*planner, error) {
	p := &planner{
		options: options, spared: spared, env: options.LookupEnv, job: &Job{},
		clusters: map[string]*kafkaconf.Config{}, computed: map[*expr.Expr]string{}, hidden: map[string]string{},
	}
	if p.env == nil {
		p.env = os.LookupEnv
	}
	script, err := p.read(files)
	if err != nil {
		return nil, err
	}
	p.replaced = script.replaced
	if err := p.configure(script.settings, files[len(files)-1].Name); err != nil {
		return nil, err
	}
	inserts := make([]*insertDraft, len(script.inserts))
	for i, insert := range script.inserts {
		inserts[i], err = p.insert(insert.Insert, &names{catalog: insert.catalog, place: insert.place})
		if err != nil {
			return nil, err
		}
	}
	return p, p.assemble(inserts)
}

func (p *planner) read(files []syntax.File) (*script, error) {
	s := newScript()
	var texts []string
	var end syntax.Pos
	for _, file := range files {
		parsed, err := syntax.Parse(file, option.Public)
		if err != nil {
			return nil, err
		}
		for _, statement := range parsed.Statements {
			if err := s.apply(statement); err != nil {
				return nil, err
			}
		}
		texts = append(texts, parsed.Masked)
		end = parsed.End
	}
	if len(s.inserts) == 0 {
		return nil, end.Errorf("the job has no INSERT INTO statement, so it would do nothing; add one, or name the file that has it")
	}
	p.job.SQL = strings.ToValidUTF8(strings.Join(texts, "\n"), "\uFFFD")
	return s, nil
}

func (p *planner) nameJob(settings *option.Set, file string) error {
	name, origin := p.options.Name, "--name"
	if name == "" {
		name = settings.Text("pipeline.name")
		origin = "pipeline.name"
	}
	if name == "" {
		name = filepath.Base(file)
		origin = file
		if extension := filepath.Ext(name); strings.EqualFold(extension, ".sql") {
			name = strings.TrimSuffix(name, extension)
		}
	}
	if name == "" || len(name) > maxNameLength || !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl) {
		return syntax.Outside(origin).Errorf("a job's name is 1 to %d bytes of printable text; give another with --name", maxNameLength)
	}
	p.job.Name = name
	return nil
}

// spend counts work against the limit.
func (p *planner) spend(work int) error {
	p.work += work
	if p.work > maxWork {
		return p.at.Errorf("the job is too large once its views, WITH queries and columns are written out where they are used; " +
			"use each fewer times, or split the job")
	}
	return nil
}
