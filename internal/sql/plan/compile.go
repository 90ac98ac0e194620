package plan

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"pgweir/internal/kafkaconf"
	"pgweir/internal/python"
	"pgweir/internal/sql/expr"
	"pgweir/internal/sql/option"
	"pgweir/internal/sql/syntax"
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
	Selects    Selects
	Last       *syntax.File // read after the job files; may be nil

	Context      context.Context // interrupts a script; may be nil
	ScriptOutput io.Writer       // takes what scripts print; may be nil

	scripts map[string]*python.Script // by path
}

// Load reads job files and compiles them. Unless it is interrupted, its error is a *syntax.Error.
func Load(paths []string, options Options) (*Job, error) {
	files, err := Read(paths, options)
	if err != nil {
		return nil, err
	}
	options.scripts = files.Scripts
	job, err := Compile(files.SQL, options)
	for _, script := range files.Scripts {
		if err != nil || !slices.ContainsFunc(job.Functions, func(f *Function) bool { return f.Script == script }) {
			script.Close()
		}
	}
	return job, err
}

func readFile(path string) (syntax.File, error) {
	text, err := readStart(path)
	if err != nil {
		if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
			err = pathErr.Err
		}
		return syntax.File{}, syntax.Outside(path).Errorf("can't read the job file: %v", err)
	}
	return syntax.File{Name: path, Text: text}, nil
}

// readStart reads just enough of a file to tell whether it is too large.
func readStart(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, syntax.MaxFileSize+1))
}

// planner holds the state of one compilation.
type planner struct {
	options Options
	env     option.Env
	job     *Job
	emit    string // pgweir.emit, or ""

	dropsNulls     bool            // table.exec.sink.not-null-enforcer is DROP
	setIdleTimeout *time.Duration  // table.exec.source.idle-timeout, if it is set
	idleTimeouts   []time.Duration // of the sources that were given one

	replaced    map[*syntax.CreateTable]bool // see script
	uses        []tableUse
	spared      serverSet
	override    *option.Postgres // Options.Postgres
	database    string           // the database of the result tables
	fallbackURL string           // the URL of a table that is read, for a job without result tables
	clusters    map[string]*kafkaconf.Config
	sources     []*sourceDraft
	functions   userFunctions

	computed map[*expr.Expr]string // the names of computed columns
	hidden   map[string]string     // what to print for strings that came from the environment

	subqueries subqueries

	rowsAreFinal bool       // the INSERT in hand writes to a sink that can't take a row back
	insertPos    syntax.Pos // the INSERT in hand
	depth        int        // of the queries that are being bound, one within another
	work         int        // spent so far, of maxWork
	nextID       int        // the id that the next column gets
}

// Compile plans job files, read as one. Its error is a *syntax.Error.
func Compile(files []syntax.File, options Options) (*Job, error) {
	if options.Last != nil {
		files = append(slices.Clip(files), *options.Last)
	}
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

func newPlanner(options Options, spared serverSet) *planner {
	p := &planner{
		options: options, spared: spared, env: options.LookupEnv, job: &Job{},
		clusters: map[string]*kafkaconf.Config{}, computed: map[*expr.Expr]string{}, hidden: map[string]string{},
	}
	if p.env == nil {
		p.env = os.LookupEnv
	}
	return p
}

// compile runs all phases once. The command line's addresses don't replace those of the spared servers.
func compile(files []syntax.File, options Options, spared serverSet) (*planner, error) {
	p := newPlanner(options, spared)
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
		inserts[i], err = p.insert(insert.Insert, &names{catalog: insert.catalog, namespace: insert.namespace})
		if err != nil {
			return nil, err
		}
	}
	return p, p.assemble(inserts)
}

// read parses the files and applies their statements to one script.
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
			if err := p.take(s, statement); err != nil {
				return nil, err
			}
		}
		texts = append(texts, parsed.Masked)
		end = parsed.End
	}
	if err := p.checkWork(s, end); err != nil {
		return nil, err
	}
	p.job.SQL = strings.ToValidUTF8(strings.Join(texts, "\n"), "\uFFFD")
	return s, nil
}

func (p *planner) nameJob(settings *option.Set, file string) error {
	name := p.options.Name
	namedBy := "--name"
	if name == "" {
		name = settings.Text("pipeline.name")
		namedBy = "pipeline.name"
	}
	if name == "" {
		name = filepath.Base(file)
		namedBy = file
		if extension := filepath.Ext(name); strings.EqualFold(extension, ".sql") || python.IsScript(name) {
			name = strings.TrimSuffix(name, extension)
		}
	}
	if name == "" || len(name) > maxNameLength || !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl) {
		return syntax.Outside(namedBy).Errorf("a job's name is 1 to %d bytes of printable text; give another with --name", maxNameLength)
	}
	p.job.Name = name
	return nil
}
