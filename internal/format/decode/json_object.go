package decode

import (
	"slices"
	"strings"

	"pgweir/internal/sql/value"
)

// objectReader reads JSON objects of one ROW type. Producers write their keys in
// the same order each time, so it remembers which key followed which, and
// mostly confirms a key by comparing a few words.
type objectReader struct {
	slots        []slot
	unread       []string           // declared fields that are not read
	opening      member             // stands before the first member
	members      map[string]*member // by their lead
	unremembered member             // stands in for each member past the limits on what is remembered
	round        uint64             // grows by two with each object read; see slot.setInRound
	hasFaults    bool               // some slot may hold a fault
}

// slot is a target with what reading JSON into it needs.
type slot struct {
	target
	fast       shortcut
	setInRound uint64 // the object's round when it was last set, plus one if by its exact name
	fault      error
	row        *objectReader // for a ROW
	item       *slot         // for an ARRAY's elements or a MAP's values
	connect    connectType
}

// shortcut names the conversions that readObject does in line.
type shortcut uint8

const (
	noShortcut shortcut = iota
	toString
	toTimestamp
	toInteger
	toDouble
	toDecimal
)

func shortcutTo(t value.Type) shortcut {
	switch {
	case t.Kind == value.KindString:
		return toString
	case t.IsTimestamp():
		return toTimestamp
	case t.IsInteger():
		return toInteger
	case t.Kind == value.KindDouble:
		return toDouble
	case t.Kind == value.KindDecimal:
		return toDecimal
	}
	return noShortcut
}

// member is one spelling of a key, with the member that last followed it.
type member struct {
	// lead is all the text between the previous value and this one, such as `, "id": `.
	lead string
	// The lead as three words, which overlap if it is shorter than 24 bytes.
	words        [3]uint64
	second, last int    // where the later words begin
	mask         uint64 // the bytes of each word that count
	next         *member
	slot         *slot  // nil if the key is not read
	exact        uint64 // 1 if the key is the slot's name, 0 if their case differs
	long         bool   // the key is not read, and has had a long string
}

// Limits on what an object remembers, since keys can be data.
const (
	maxMembers = 2048
	maxLead    = 256
)

// longString is the length from which skipLongString pays.
const longString = 24

// noMember follows a member that nothing has followed yet. It matches no text.
var noMember = member{last: 1 << 30}

func newObject(targets []target, declared []value.Field, debezium bool) *objectReader {
	o := &objectReader{members: map[string]*member{}, opening: member{next: &noMember}, unread: fieldNames(declared)}
	for _, t := range targets {
		if t.Kind != value.KindNull {
			o.slots = append(o.slots, newSlot(t, debezium))
		}
	}
	return o
}

func newSlot(t target, debezium bool) slot {
	s := slot{target: t, fast: shortcutTo(t.Type), connect: connectType{numericTimes: debezium}}
	switch {
	case t.Kind == value.KindRow:
		s.row = newObject(t.parts, t.Fields, debezium)
	case t.IsNested():
		s.item = new(newSlot(t.parts[len(t.parts)-1], debezium))
	}
	return s
}

// foundAll reports whether the last object had a member for each slot.
func (o *objectReader) foundAll() bool {
	for i := range o.slots {
		if o.slots[i].setInRound < o.round {
			return false
		}
	}
	return true
}

// learn returns the member with this lead and key, and predicts it after previous.
func (o *objectReader) learn(previous *member, lead, key []byte) *member {
	m := o.members[string(lead)]
	if m == nil {
		found, exact := o.find(key)
		if len(lead) > maxLead || len(o.members) >= maxMembers {
			o.unremembered = member{next: &noMember, slot: found, exact: exact}
			return &o.unremembered
		}
		m = &member{lead: string(lead), next: &noMember, slot: found, exact: exact}
		m.last = max(len(lead)-8, 0)
		m.second = min(m.last, 8)
		m.mask = ^uint64(0) >> (8 * max(8-len(lead), 0))
		padded := append([]byte(m.lead), make([]byte, 8)...)
		m.words = [3]uint64{word(padded, 0), word(padded, m.second), word(padded, m.last)}
		o.members[m.lead] = m
	}
	previous.next = m
	return m
}

// find returns the slot that a key names, and 1 if it does so exactly.
func (o *objectReader) find(escaped []byte) (found *slot, exact uint64) {
	var buffer [64]byte
	key := asString(appendUnescaped(buffer[:0], escaped))
	for i := range o.slots {
		if s := &o.slots[i]; s.name == key {
			return s, 1
		} else if found == nil && strings.EqualFold(s.name, key) {
			found = s
		}
	}
	if found != nil && slices.Contains(o.unread, key) {
		return nil, 0
	}
	return found, 0
}

// nextMember reads the lead that follows previous. At the object's end it
// returns no member, and the position after the brace.
func (r *jsonReader) nextMember(o *objectReader, previous *member, start int) (*member, int) {
	b := r.text
	if m := previous.next; m.lead != "" && strings.HasPrefix(asString(b[start:]), m.lead) {
		return m, start + len(m.lead)
	}
	i := start
	if previous == &o.opening {
		i = r.space(i + 1)
		if at(b, i) == '}' {
			return nil, i + 1
		}
	} else {
		i = r.space(i)
		if at(b, i) == '}' {
			return nil, i + 1
		}
		if at(b, i) != ',' {
			return nil, r.expected(i, "a comma or }")
		}
		i = r.space(i + 1)
	}
	key, i := r.key(i)
	if i == broken {
		return nil, broken
	}
	return o.learn(previous, b[start:i], key), i
}

// readObject reads the object at i into row, and leaves the faults in the slots.
//
// This loop is where a job spends most of its time. It handles plain strings,
// timestamps, short numbers and null itself, and leaves all else, errors too, to skip and read.
func (r *jsonReader) readObject(o *objectReader, i int, row []value.Value) int {
	r.depth++
	if r.depth > maxDepth {
		return r.stop(errTooDeep)
	}
	o.round += 2
	b := r.text
	for m := &o.opening; i != broken; {
		// Is the predicted lead here? The test is too large for Go to inline as a function.
		if next := m.next; i+next.last+8 <= len(b) &&
			((word(b, i)^next.words[0])|(word(b, i+next.second)^next.words[1])|(word(b, i+next.last)^next.words[2]))&next.mask == 0 &&
			(next.last <= 16 || asString(b[i+16:i+next.last]) == next.lead[16:next.last]) {
			m = next
			i += len(next.lead)
		} else if at(b, i) == '}' {
			i++
			break
		} else {
			m, i = r.nextMember(o, m, i)
			if m == nil {
				break
			}
		}

		s := m.slot
		quoted := at(b, i) == '"'
		if s != nil && s.setInRound >= o.round {
			s = s.repeated(o.round+m.exact, row)
		}
		if !quoted && i+4 <= len(b) && string(b[i:i+4]) == "null" {
			if s != nil {
				s.setInRound = o.round + m.exact
			}
			i += 4
			continue
		}
		if s == nil { // the member is not read
			switch {
			case quoted && m.long:
				i = r.skipLongString(i)
			case quoted:
				end := plainEnd(b, i+1) + 1
				if at(b, end-1) != '"' {
					end = r.skipString(i)
				}
				m.long = end-i >= longString
				i = end
			default:
				_, end := scanShortNumber(b, i)
				if end == broken {
					end = r.skip(r.space(i))
				}
				i = end
			}
			continue
		}

		s.setInRound = o.round + m.exact
		if quoted && (s.fast == toString || s.fast == toTimestamp) {
			if end := plainEnd(b, i+1); at(b, end) == '"' {
				v, ok := value.Bytes(b[i+1:end]), true
				if s.fast == toTimestamp {
					v, ok = s.parseTimestamp(v.Text())
				}
				if ok {
					row[s.place] = v
					i = end + 1
					continue
				}
			}
		} else if s.fast >= toInteger {
			quote := 0
			if quoted {
				quote = 1
			}
			if n, end := scanShortNumber(b, i+quote); end != broken && (!quoted || at(b, end) == '"') {
				var v value.Value
				switch {
				case s.fast == toDouble:
					v = n.double()
				case s.fast == toDecimal:
					v = n.decimal(s.Precision, s.Scale)
				case n.scale == 0 && value.IntFits(s.Kind, n.digits):
					v = value.Int(n.digits)
				case !quoted && value.IntFits(s.Kind, n.whole()):
					v = value.Int(n.whole())
				}
				if !v.IsNull() {
					row[s.place] = v
					i = end + quote
					continue
				}
			}
		}
		row[s.place], i, s.fault = r.read(s, r.space(i))
		o.hasFaults = o.hasFaults || s.fault != nil
	}
	r.depth--
	return i
}

// repeated handles a second key for a slot in one object. The last one wins,
// except that no other spelling displaces the exact one; then it returns nil.
func (s *slot) repeated(seen uint64, row []value.Value) *slot {
	if seen < s.setInRound {
		return nil
	}
	row[s.place] = value.Null
	s.fault = nil
	return s
}
