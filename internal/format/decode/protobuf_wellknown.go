package decode

import (
	"fmt"

	"google.golang.org/protobuf/reflect/protoreflect"

	"pgweir/internal/format/protoschema"
	"pgweir/internal/sql/value"
)

// protoCombiner makes a target's value of the fields of a well-known message.
type protoCombiner func(to *target, parts []value.Value, arena *value.Arena) (value.Value, error)

// wellKnownParts returns the targets for the fields of a message that stands for one value,
// and what combines them. It returns nils if the message is no such value for the target.
func wellKnownParts(message protoreflect.MessageDescriptor, to *target) ([]target, protoCombiner) {
	parts := func(types ...value.Type) (targets []target) {
		for place, t := range types {
			targets = append(targets, nestedTarget(value.Field{Type: t}, to.path, place, to.zone))
		}
		return targets
	}
	number := value.IntType
	switch name := message.FullName(); {
	case to.IsNested():
	case protoschema.Wrapped(message) != nil:
		return parts(to.Type), func(_ *target, parts []value.Value, _ *value.Arena) (value.Value, error) { return parts[0], nil }
	case name == protoschema.Timestamp && to.IsTimestamp():
		return parts(value.BigIntType, number), fromProtoTimestamp
	case name == protoschema.Date && to.Kind == value.KindDate:
		return parts(number, number, number), fromProtoDate
	case name == protoschema.TimeOfDay && to.Kind == value.KindTime:
		return parts(number, number, number, number), fromProtoTime
	case name == protoschema.Decimal && (to.IsNumeric() || to.Kind == value.KindString):
		return parts(value.BytesType, value.BigIntType, number), fromProtoDecimal
	}
	return nil, nil
}

func fromProtoTimestamp(to *target, parts []value.Value, _ *value.Arena) (value.Value, error) {
	seconds := parts[0].Int()
	if seconds < value.MinTimestamp/value.Second || seconds > value.MaxTimestamp/value.Second {
		return value.Null, to.refuse(excerpt(fmt.Sprint(seconds, " seconds")))
	}
	return to.fromCount(seconds*value.Second+value.FloorDiv(parts[1].Int(), 1000), micros, false)
}

func fromProtoDate(to *target, parts []value.Value, _ *value.Arena) (value.Value, error) {
	year := int(parts[0].Int())
	month := int(parts[1].Int())
	day := int(parts[2].Int())
	if days, valid := value.DateOf(year, month, day); valid {
		return value.Int(days), nil
	}
	return value.Null, to.refuse(excerpt(fmt.Sprintf("%d-%d-%d", year, month, day)))
}

func fromProtoTime(to *target, parts []value.Value, _ *value.Arena) (value.Value, error) {
	seconds := (parts[0].Int()*60+parts[1].Int())*60 + parts[2].Int()
	return to.fromCount(seconds*value.Second+parts[3].Int()/1000, micros, false)
}

func fromProtoDecimal(to *target, parts []value.Value, arena *value.Arena) (value.Value, error) {
	return to.fromUnscaled([]byte(parts[0].Text()), int(int16(parts[2].Int())), arena)
}
