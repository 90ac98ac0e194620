package kafkaconf

import (
	"maps"
	"regexp"
	"slices"
	"strings"
)

const jaasKey = "sasl.jaas.config"

// jaasEntry is the value of sasl.jaas.config. No error quotes a part of it: a stray quote can
// put a password anywhere.
type jaasEntry struct {
	module  string // the class' name without its package, before which shading puts a prefix
	options properties
}

// A JAAS entry is a class, a flag, and options whose values may be quoted either way.
var (
	jaasHead    = regexp.MustCompile(`^\s*([\w.$]+)\s+(?i:required|requisite|sufficient|optional)\b`)
	jaasOption  = regexp.MustCompile(`^\s*([\w.$-]+)\s*=\s*("(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|[^\s"';]+)`)
	jaasEscape  = regexp.MustCompile(`\\.`)
	jaasControl = map[string]string{`\a`: "\a", `\b`: "\b", `\f`: "\f", `\n`: "\n", `\r`: "\r", `\t`: "\t", `\v`: "\v"}
)

// parseJAAS returns as much of an entry as it can read, and whether that is all of it.
func parseJAAS(text string) (entry jaasEntry, wellFormed bool) {
	entry.options = properties{}
	head := jaasHead.FindStringSubmatch(text)
	if head == nil {
		return entry, false
	}
	entry.module = className(head[1])
	rest := text[len(head[0]):]
	for option := jaasOption.FindStringSubmatch(rest); option != nil; option = jaasOption.FindStringSubmatch(rest) {
		rest = rest[len(option[0]):]
		entry.options[option[1]] = unquote(option[2])
	}
	rest = strings.TrimSpace(rest)
	return entry, rest == ";" || rest == ""
}

func className(qualified string) string {
	return strings.TrimSpace(qualified[strings.LastIndexByte(qualified, '.')+1:])
}

// hasOnly reports whether each of the entry's options is among the names. One that ends in * is a prefix.
func (e jaasEntry) hasOnly(names ...string) bool {
	for option := range maps.Keys(e.options) {
		known := slices.ContainsFunc(names, func(name string) bool {
			prefix, isPrefix := strings.CutSuffix(name, "*")
			return option == name || isPrefix && strings.HasPrefix(option, prefix)
		})
		if !known {
			return false
		}
	}
	return true
}

func unquote(value string) string {
	if value[0] != '"' && value[0] != '\'' {
		return value
	}
	return jaasEscape.ReplaceAllStringFunc(value[1:len(value)-1], func(escape string) string {
		if control, found := jaasControl[escape]; found {
			return control
		}
		return escape[1:]
	})
}
