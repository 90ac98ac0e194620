package python

import (
	"cmp"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"pgweir/internal/sql/option"
	"pgweir/internal/sql/syntax"
)

// A script puts the values of variables into its SQL, where a job file would have ${NAME}.
// This file takes the secret ones out again.

var (
	secretName = regexp.MustCompile(`(?i)^\w*(PASS|_PWD|SECRET|TOKEN|CREDENTIAL|SALT|_KEY$|APIKEY)\w*$`)
	plainName  = regexp.MustCompile(`^[A-Za-z_]\w*$`)
	optionKey  = regexp.MustCompile(`'\s*=\s*$`)
	reference  = regexp.MustCompile(`\$\{\w+\}`)
)

type variable struct{ name, value string }

// secretVariables are the variables of the environment whose names say that they are secret.
type secretVariables []variable

// variables lists those of the environment that pass a test, with the longest values first.
func variables(wanted func(variable) bool) []variable {
	var found []variable
	for _, entry := range os.Environ() {
		name, text, _ := strings.Cut(entry, "=")
		if v := (variable{name, text}); text != "" && plainName.MatchString(name) && wanted(v) {
			found = append(found, v)
		}
	}
	slices.SortFunc(found, func(a, b variable) int { return cmp.Or(len(b.value)-len(a.value), cmp.Compare(a.name, b.name)) })
	return found
}

func findSecretVariables() secretVariables {
	const shortest = 6 // a shorter value, such as true, would be found where it wasn't put
	return variables(func(v variable) bool { return len(v.value) >= shortest && secretName.MatchString(v.name) })
}

func (v variable) reference() string { return "${" + v.name + "}" }

// inString returns the value as it stands between SQL's quotes.
func (v variable) inString() string { return strings.ReplaceAll(v.value, "'", "''") }

// mask hides the secrets in a message, or in a line that the script has printed.
func (secrets secretVariables) mask(text string) string {
	for _, secret := range secrets {
		text = strings.ReplaceAll(text, secret.value, "****")
	}
	return syntax.Mask(text)
}

// unexpand puts ${NAME} in place of each string of a query that is a secret, so that the planner
// keeps it out of what it stores and shows. Options are left as they are, since it masks those by their keys.
func (secrets secretVariables) unexpand(line string) string {
	for _, secret := range secrets {
		quoted := "'" + secret.inString() + "'"
		parts := strings.Split(line, quoted)
		line = parts[0]
		for _, part := range parts[1:] {
			if optionKey.MatchString(line) {
				line += quoted + part
			} else {
				line += "'" + secret.reference() + "'" + part
			}
		}
	}
	return line
}

// Portable returns the job's SQL for saving in a file. It has no secret that the script's own text lacks: each
// other stands there as the variable that the script read it from, or as a new one, which is listed.
func (s *Script) Portable() (sql string, newVariables []string, err error) {
	source := string(s.source.Text)
	read := variables(func(v variable) bool { return regexp.MustCompile(`['"]` + v.name + `['"]`).MatchString(source) })
	read = append(read, s.secrets...)
	isPublic := func(key string) bool { return option.Public(key) || option.TunesFlink(key) }
	names := map[string]string{}
	sql, err = syntax.ReplaceSecrets(s.SQL, isPublic, func(secret string) string {
		if i := slices.IndexFunc(read, func(v variable) bool { return v.inString() == secret }); i >= 0 {
			return read[i].reference()
		}
		// A longer value, such as a JAAS line, may be text of the script's around secret variables.
		withVariables := secret
		for _, v := range s.secrets {
			withVariables = strings.ReplaceAll(withVariables, v.inString(), v.reference())
		}
		if !slices.ContainsFunc(reference.Split(withVariables, -1), func(part string) bool { return !strings.Contains(source, part) }) {
			return withVariables
		}
		if names[secret] == "" {
			names[secret] = fmt.Sprintf("PGWEIR_SECRET_%d", len(names)+1)
			newVariables = append(newVariables, names[secret])
		}
		return variable{name: names[secret]}.reference()
	})
	return sql, newVariables, err
}
