package plan

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A stored definition is a flat list of lines. Each begins with its subject: a source, an INSERT
// or a stage. This file sorts them by subject again, so that INSERTs can be compared one by one.

// parsedDefinition is a definition, taken apart.
type parsedDefinition struct {
	shared  Definition // the lines that concern every INSERT, such as the time zone
	sources map[string]*parsedSource
	inserts []*parsedInsert
}

// parsedSource is what a definition says of a source, without its name.
type parsedSource struct {
	input   string // as in "topic a, b"
	key     string
	reading []string
}

// parsedInsert is what a definition says of an INSERT and the stages before it.
type parsedInsert struct {
	*StoredInsert
	key     string
	lines   []parsedLine
	stages  []int // in order
	sources []string
}

// parsedLine is "SUBJECT from START: BODY", where the start and the body may be missing.
type parsedLine struct {
	kind       ChangeKind // of a difference in it
	stage      int        // the subject; 0 for the INSERT
	link       string     // what stands between the subject and the start, such as " from "
	fromStage  int
	fromSource string
	body       string // all the rest
}

// describes reports whether what the line says of its subject begins with some words.
func (l parsedLine) describes(words string) bool {
	_, described, _ := strings.Cut(l.body, ": ")
	return strings.HasPrefix(described, words)
}

var (
	readsLine   = regexp.MustCompile(`(?s)^(.+?) reads (.+)$`)
	writesLine  = regexp.MustCompile(`(?s)^(.+?) writes (.+?)(?: with key (.+))?$`)
	stagePrefix = regexp.MustCompile(`^stage ([0-9]+)\b`)
	linkPrefix  = regexp.MustCompile(`^[^:]*? from `)
	// readingBody tells a source's line from that of an INSERT with the same name.
	readingBody = regexp.MustCompile(`^(format|column|event time|watermark delay) `)
)

func parseDefinition(d Definition) *parsedDefinition {
	parsed := &parsedDefinition{sources: map[string]*parsedSource{}}
	identity := slices.DeleteFunc(slices.Clone(d.Identity), func(line string) bool { return parsed.declare(line, d) })
	for name, source := range parsed.sources {
		for _, line := range d.Keys {
			if key, found := strings.CutPrefix(line, name+" has the "); found {
				source.key = key
			}
		}
	}
	ofStages := map[int][]parsedLine{}
	parsed.shared.Identity = parsed.distribute(identity, ChangedIdentity, ofStages)
	parsed.shared.Before = parsed.distribute(d.Before, ChangedBefore, ofStages)
	parsed.shared.After = parsed.distribute(d.After, ChangedAfter, ofStages)
	for _, insert := range parsed.inserts {
		insert.addStages(ofStages)
	}
	return parsed
}

// declare reports whether a line introduces a source or an INSERT, and adds that.
func (p *parsedDefinition) declare(line string, d Definition) bool {
	anyBegins := func(lines []string, prefix string) bool {
		return slices.ContainsFunc(lines, func(other string) bool { return other != line && strings.HasPrefix(other, prefix) })
	}
	if match := writesLine.FindStringSubmatch(line); match != nil && anyBegins(d.Identity, match[1]+" from ") {
		p.inserts = append(p.inserts, &parsedInsert{StoredInsert: &StoredInsert{Name: match[1], Target: match[2]}, key: match[3]})
		return true
	}
	if match := readsLine.FindStringSubmatch(line); match != nil && anyBegins(d.Before, match[1]+": ") {
		p.sources[match[1]] = &parsedSource{input: match[2]}
		return true
	}
	return false
}

// distribute gives lines to their subjects, and returns those that have none.
func (p *parsedDefinition) distribute(lines []string, kind ChangeKind, ofStages map[int][]parsedLine) (shared []string) {
	insertNames := each(p.inserts, func(insert *parsedInsert) string { return insert.Name })
	sourceNames := slices.Collect(maps.Keys(p.sources))
	for _, text := range lines {
		source := longestPrefix(text, sourceNames, ": ")
		reading := strings.TrimPrefix(text, source+": ")
		insert := slices.Index(insertNames, longestPrefix(text, insertNames, ": ", " from "))
		stage, afterStage := cutStage(text)
		switch {
		case source != "" && (insert < 0 || readingBody.MatchString(reading)):
			p.sources[source].reading = append(p.sources[source].reading, reading)
		case insert >= 0:
			line := parseLine(strings.TrimPrefix(text, insertNames[insert]), kind, sourceNames)
			p.inserts[insert].lines = append(p.inserts[insert].lines, line)
		case stage != 0:
			line := parseLine(afterStage, kind, sourceNames)
			line.stage = stage
			ofStages[stage] = append(ofStages[stage], line)
		default:
			shared = append(shared, text)
		}
	}
	return shared
}

// parseLine reads what follows a line's subject.
func parseLine(text string, kind ChangeKind, sourceNames []string) parsedLine {
	line := parsedLine{kind: kind, link: linkPrefix.FindString(text)}
	line.body = text[len(line.link):]
	if line.link == "" {
		return line
	}
	line.fromSource = longestPrefix(line.body+":", sourceNames, ":", "#")
	if line.fromSource != "" {
		line.body = line.body[len(line.fromSource):]
	} else {
		line.fromStage, line.body = cutStage(line.body)
	}
	return line
}

// longestPrefix returns the longest name that begins a text and has one of some endings
// after it, or "".
func longestPrefix(text string, names []string, endings ...string) (longest string) {
	for _, name := range names {
		rest, begins := strings.CutPrefix(text, name)
		if begins && len(name) > len(longest) && slices.ContainsFunc(endings, func(ending string) bool { return strings.HasPrefix(rest, ending) }) {
			longest = name
		}
	}
	return longest
}

// cutStage returns the number of the stage that a text begins with, or 0, and the rest.
func cutStage(text string) (number int, rest string) {
	match := stagePrefix.FindStringSubmatch(text)
	if match == nil {
		return 0, text
	}
	number, _ = strconv.Atoi(match[1]) // too long a number names no stage either
	return number, text[len(match[0]):]
}

// addStages adds the lines of all stages that lead to the INSERT.
func (i *parsedInsert) addStages(ofStages map[int][]parsedLine) {
	for next := 0; next < len(i.lines); next++ {
		line := i.lines[next]
		if line.fromSource != "" && !slices.Contains(i.sources, line.fromSource) {
			i.sources = append(i.sources, line.fromSource)
		}
		if line.fromStage != 0 && !slices.Contains(i.stages, line.fromStage) {
			i.stages = append(i.stages, line.fromStage)
			i.lines = append(i.lines, ofStages[line.fromStage]...)
		}
	}
	slices.Sort(i.stages)
}

// neutralLines returns the INSERT's lines with its stages numbered from 1, and its sources
// renamed. They then say the same wherever the INSERT stands in its job.
func (i *parsedInsert) neutralLines(sourceNames map[string]string) []parsedLine {
	return each(i.lines, func(line parsedLine) parsedLine {
		line.stage = slices.Index(i.stages, line.stage) + 1
		line.fromStage = slices.Index(i.stages, line.fromStage) + 1
		if renamed, ok := sourceNames[line.fromSource]; ok {
			line.fromSource = renamed
		}
		return line
	})
}
