package decode

import (
	"bytes"

	"pgweir/internal/sql/value"
)

// envelope holds the positions of an event's parts; 0 stands for one that is absent or null.
type envelope struct {
	op           []byte
	rows         rowPositions
	source, time int
	schema       []byte
	wrapped      bool // it has a payload
	nullPayload  bool // the payload is null

	// read is the rows that were decoded as they came, by the schema of the event before.
	// As a rule those are the ones needed, and the event takes one pass.
	read rowPositions
}

type rowPositions struct{ before, after int }

// The members of an envelope.
const (
	otherPart = iota
	opPart
	beforePart
	afterPart
	sourcePart
	timePart
	schemaPart
	payloadPart
)

// newEnvelopeObject returns an object whose slots have the members' numbers as their places.
func newEnvelopeObject() *objectReader {
	names := map[int]string{
		opPart: "op", beforePart: "before", afterPart: "after", sourcePart: "source",
		timePart: "ts_ms", schemaPart: "schema", payloadPart: "payload",
	}
	var targets []target
	for part, name := range names {
		targets = append(targets, target{Type: value.StringType, name: name, place: part})
	}
	return newObject(targets, nil, false)
}

// readEnvelope checks the event and finds its parts.
func (r *debeziumReader) readEnvelope(i int, e *envelope, out *Rows) int {
	if at(r.text, i) != '{' {
		return r.expected(i, "an object")
	}
	r.depth++
	for m := &r.parts.opening; i != broken; {
		m, i = r.nextMember(r.parts, m, i)
		if m == nil {
			break
		}
		part := otherPart
		if m.exact == 1 {
			part = m.slot.place
		}
		i = r.readPart(part, r.space(i), e, out)
	}
	r.depth--
	return i
}

// readPart reads the value of one of an envelope's members.
func (r *debeziumReader) readPart(part, i int, e *envelope, out *Rows) int {
	first := at(r.text, i)
	if part == payloadPart && !e.wrapped {
		e.wrapped = true
		e.nullPayload = first == 'n'
		if !e.nullPayload {
			return r.readEnvelope(i, e, out)
		}
	}
	end := r.stepOverPart(part, i, e, out)
	if end == broken || first == 'n' {
		return end
	}
	text := r.text[i:end]
	switch part {
	case opPart:
		e.op = text
	case beforePart:
		e.rows.before = i
		r.event.before = text
	case afterPart:
		e.rows.after = i
		r.event.after = text
	case timePart:
		e.time = i
	case schemaPart:
		e.schema = text
	}
	return end
}

// stepOverPart checks a member's value, and takes from it what can be had on the way.
func (r *debeziumReader) stepOverPart(part, i int, e *envelope, out *Rows) int {
	switch {
	case at(r.text, i) != '{':
		return r.skip(i)
	case part == beforePart && r.event.wantsBefore && e.read == rowPositions{}:
		e.read.before = i
		return r.addBefore(i, out)
	case part == afterPart && e.read.after == 0:
		e.read.after = i
		return r.addRow(i, 1, out)
	case part == beforePart, part == afterPart:
		return r.readObject(r.anyRow, i, nil)
	case part == sourcePart:
		e.source = i
		return r.readSource(i)
	case part == schemaPart && len(r.schema) > 0 && bytes.HasPrefix(r.text[i:], r.schema):
		return i + len(r.schema)
	default:
		return r.skip(i)
	}
}

// readSource reads the event's provenance from the object at start.
func (r *debeziumReader) readSource(start int) int {
	provenance := &r.event.Provenance
	if len(r.lastSource) > 0 && bytes.HasPrefix(r.text[start:], r.lastSource) {
		*provenance = r.lastProvenance
		return start + len(r.lastSource)
	}
	*provenance = Provenance{}
	end := r.members(start, func(key []byte, i int) int {
		end := r.skip(i)
		if end == broken || r.text[i] == 'n' {
			return end
		}
		switch string(key) {
		case "txId":
			provenance.Transaction = transactionID(r.text[i:end])
		case "lsn":
			provenance.Position = wholeNumber(r.text[i:end])
		case "ts_ms":
			provenance.Millis = wholeNumber(r.text[i:end])
		}
		return end
	})
	if end != broken {
		r.lastSource = append(r.lastSource[:0], r.text[start:end]...)
		r.lastProvenance = *provenance
	}
	return end
}

// wholeNumber returns 0 for a token that is no integer.
func wholeNumber(token []byte) int64 {
	if !isDigit(token[0]) {
		return 0
	}
	n, whole, ok := parseInteger(asString(token))
	if !whole || !ok {
		return 0
	}
	return n
}
