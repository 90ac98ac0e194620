package pgstate

import (
	"errors"
	"slices"
	"strings"

	"pgweir/internal/value"
	"pgweir/windows"

	"github.com/jackc/pgx/v5/pgconn"
)

// rowFault returns the reason, if Postgres refused a write for what some row holds
// and not for something that would stop every row.
func rowFault(err error, written []column) (string, bool) {
	failure, ok := errors.AsType[*pgconn.PgError](err)
	if !ok || !hasCode(err, classData, classIntegrity, classRaised, codeKeyTwice, codeTooLarge) || failure.Code == codeSequenceEnd {
		return "", false
	}
	if failure.Code == codeNotNull && failure.ColumnName != "" &&
		!slices.ContainsFunc(written, func(c column) bool { return c.Name == failure.ColumnName }) {
		return "", false
	}
	return failure.Message, true
}

type refusal struct {
	origin
	reason string
}

func (p *publisher) refuse(o origin, reason string) {
	p.refused = append(p.refused, refusal{o, reason})
	p.pending++
}

func (p *publisher) storeRefusals() error {
	job := p.st.job.Name
	var (
		stages        []int
		starts, ends  []wall
		hashes        []int64
		keys, reasons []string
	)
	add := func(o origin) {
		starts, ends, hashes = append(starts, wall(o.Start)), append(ends, wall(o.End)), append(hashes, o.hash)
	}
	for _, o := range p.cleared {
		add(o)
	}
	if len(hashes) > 0 {
		if _, err := p.c.exec(fixed("clear refusals"), job, p.st.Stage.Number, starts, ends, hashes); err != nil {
			return err
		}
	}
	if len(p.refused) == 0 {
		return nil
	}
	starts, ends, hashes = nil, nil, nil
	for _, r := range p.refused {
		add(r.origin)
		stages, keys, reasons = append(stages, r.stage), append(keys, p.keyText(r.key)), append(reasons, shorten(r.reason, maxReason))
	}
	p.st.refusals = true
	p.c.report.Refused += int64(len(p.refused))
	p.c.report.Reason = reasons[0]
	_, err := p.c.exec(fixed("refuse rows"), job, stages, starts, ends, hashes, keys, reasons)
	return err
}

// keyText spells a group's key for people.
func (p *publisher) keyText(key []byte) string {
	const maxLength = 500
	if key == nil {
		return ""
	}
	values, parts := make([]value.Value, len(p.st.Key)), make([]string, len(p.st.Key))
	p.st.Key.Decode(key, values)
	for i, field := range p.st.Stage.Keys {
		parts[i] = field.Name + "=" + string(value.AppendJSON(nil, field.Type, values[i]))
	}
	return shorten(strings.Join(parts, ", "), maxLength)
}

// retry tries the refused rows again.
func (st *stage) retry(c *commit) error {
	if _, err := c.exec(fixed("read refusals"), st.job.Name, st.Stage.Number); err != nil {
		return err
	}
	var refused []origin
	return c.fetch("refusals", func(fields [][]byte) {
		span := windows.Span{Start: unstamp(fields[0]), End: unstamp(fields[1])}
		refused = append(refused, origin{Span: span, hash: bigintType.Decode(fields[2]).Int()})
	}, func() error {
		page := refused
		refused = refused[:0]
		return st.retrySome(c, page)
	})
}
