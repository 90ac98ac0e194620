// Package syntax reads Flink SQL job files into statements that remember where
// they were written. It knows the grammar, and nothing of what names mean.
package syntax

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	xunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// The limits of one file.
const (
	MaxFileSize = 1 << 20 // bytes
	MaxTokens   = 250_000 // words, numbers, strings and signs
	MaxNesting  = 200     // parentheses, subqueries and types inside each other
	MaxHeight   = 1000    // operators applied to each other's results
)

// File is a job file as it was saved.
type File struct {
	Name string
	Text []byte
	// Origins is set if a script has generated the text. It has an entry for each line.
	Origins []Origin
}

// Script is a parsed file.
type Script struct {
	Statements []Statement
	Masked     string // the text, with secrets masked
	End        Pos
}

// Parse reads a file; its error is an *Error. The value of an option shows in
// errors and in Script.Masked only if public says so of its key, so that a
// misspelt key gives no password away.
func Parse(file File, public func(key string) bool) (*Script, error) {
	if len(file.Text) > MaxFileSize {
		return nil, Outside(file.Name).Errorf("the file is larger than the limit of 1 MB; is it a SQL job file?")
	}
	text, _, err := transform.Bytes(xunicode.BOMOverride(transform.Nop), file.Text)
	if err != nil {
		return nil, Outside(file.Name).Errorf("the file can't be read as text (%v); save it as UTF-8", err)
	}
	src := &source{name: file.Name, text: lineEnds.Replace(string(text)), origins: file.Origins}
	src.secrets = findSecrets(src.text, public)
	tokens, err := scan(src)
	if err != nil {
		return nil, err
	}
	p := &parser{src: src, tokens: tokens}
	statements := p.script()
	if p.err != nil {
		return nil, p.err
	}
	return &Script{Statements: statements, Masked: src.masked(0, len(src.text)), End: p.pos()}, nil
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

type source struct {
	name    string
	text    string
	secrets []span // in order, and apart
	origins []Origin
}

// Pos is a place in a file.
type Pos struct {
	src    *source
	offset int // negative outside any text
}

// Outside is the position of something that has a name but no text, such as a flag.
func Outside(name string) Pos { return Pos{&source{name: name}, -1} }

// Errorf returns an *Error at the position.
func (p Pos) Errorf(format string, args ...any) error {
	e := &Error{File: p.src.name, Message: fmt.Sprintf(format, args...)}
	if p.offset < 0 {
		return e
	}
	text := p.src.text
	start := strings.LastIndexByte(text[:p.offset], '\n') + 1
	line, _, _ := strings.Cut(text[start:], "\n")
	e.Line = strings.Count(text[:start], "\n") + 1
	e.Column = utf8.RuneCountInString(text[start:p.offset]) + 1
	e.excerpt = excerpt(p.src.masked(start, start+len(line)), utf8.RuneCountInString(p.src.masked(start, p.offset)))
	if p.src.origins != nil {
		origin := p.src.origin(e.Line)
		return &Error{File: origin.File, Line: origin.Line, Message: e.Message, excerpt: e.excerpt}
	}
	return e
}

// excerpt shows the part of a line around a character, and a caret under it.
func excerpt(line string, at int) string {
	const reach = 100
	runes := []rune(line)
	at = min(at, len(runes))
	from, to := max(0, at-reach), min(len(runes), at+reach)
	shown := strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, string(runes[from:to]))
	return "\n  " + shown + "\n  " + strings.Repeat(" ", at-from) + "^"
}

// Error is a fault in a job file or in the flags that go with it.
type Error struct {
	File         string // or the flag
	Line, Column int    // from 1; 0 if the fault has no place in a text. In a script it has only a line
	Message      string
	excerpt      string
}

func (e *Error) Error() string {
	if e.Line == 0 {
		return e.File + ": " + e.Message
	}
	if e.Column == 0 {
		return fmt.Sprintf("%s:%d: %s%s", e.File, e.Line, e.Message, e.excerpt)
	}
	return fmt.Sprintf("%s:%d:%d: %s%s", e.File, e.Line, e.Column, e.Message, e.excerpt)
}
