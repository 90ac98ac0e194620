package decode

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/twmb/avro"

	"pgweir/internal/sql/value"
)

// avroKind is how an Avro type is laid out in bytes.
type avroKind uint8

const (
	avroNull avroKind = iota
	avroBoolean
	avroLong // and int
	avroFloat
	avroDouble
	avroString
	avroBytes
	avroFixed
	avroEnum
	avroRecord
	avroArray
	avroMap
	avroUnion
)

var avroKinds = map[string]avroKind{
	"null": avroNull, "boolean": avroBoolean, "int": avroLong, "long": avroLong, "float": avroFloat, "double": avroDouble,
	"string": avroString, "bytes": avroBytes, "fixed": avroFixed, "enum": avroEnum,
	"record": avroRecord, "error": avroRecord, "array": avroArray, "map": avroMap, "union": avroUnion,
}

var avroUnits = map[string]timeUnit{
	"date": days, "time-millis": millis, "time-micros": micros,
	"timestamp-millis": millis, "timestamp-micros": micros, "timestamp-nanos": nanos,
	"local-timestamp-millis": millis, "local-timestamp-micros": micros, "local-timestamp-nanos": nanos,
}

// avroType is a schema with its names resolved, so it can hold cycles.
type avroType struct {
	*avro.SchemaNode
	kind    avroKind
	parts   []*avroType // fields, branches, or the one item
	unit    timeUnit
	wall    bool // a local timestamp
	decimal bool
	// variableScale is set for Debezium's form of a NUMERIC without a fixed scale.
	variableScale bool
}

func resolveAvro(schema *avro.Schema) (*avroType, error) {
	return resolveNode(schema.Root(), "", map[string]*avroType{})
}

func resolveNode(node *avro.SchemaNode, namespace string, named map[string]*avroType) (*avroType, error) {
	kind, builtIn := avroKinds[node.Type]
	if !builtIn || kind == avroUnion && node.Branches == nil {
		if t := cmp.Or(named[namespace+"."+node.Type], named[node.Type], named["."+node.Type]); t != nil {
			return t, nil
		}
		return nil, fmt.Errorf("the type %s is not defined", node.Type)
	}
	t := &avroType{SchemaNode: node, kind: kind}
	if node.OkLogicalType() {
		t.unit = avroUnits[node.LogicalType]
		t.wall = strings.HasPrefix(node.LogicalType, "local-")
		t.decimal = node.LogicalType == "decimal"
	} else {
		connectName, _ := node.Props["connect.name"].(string)
		t.unit = connectUnits[connectName]
	}
	if kind == avroRecord || kind == avroEnum || kind == avroFixed {
		name := node.Name
		namespace = node.Namespace
		if strings.Contains(name, ".") {
			dot := strings.LastIndexByte(name, '.')
			namespace = name[:dot]
			name = name[dot+1:]
		}
		named[namespace+"."+name] = t
	}
	var children []*avro.SchemaNode
	switch kind {
	case avroRecord:
		for i := range node.Fields {
			children = append(children, &node.Fields[i].Type)
		}
	case avroUnion:
		for i := range node.Branches {
			children = append(children, &node.Branches[i])
		}
	case avroArray:
		children = append(children, node.Items)
	case avroMap:
		children = append(children, node.Values)
	}
	for _, child := range children {
		part, err := resolveNode(child, namespace, named)
		if err != nil {
			return nil, err
		}
		t.parts = append(t.parts, part)
	}
	t.variableScale = kind == avroRecord && strings.HasSuffix(node.Name, "VariableScaleDecimal") &&
		len(t.parts) == 2 && t.parts[0].kind == avroLong && t.parts[1].kind == avroBytes
	return t, nil
}

// of returns the type itself or its first branch of a kind, else nil.
func (t *avroType) of(kind avroKind) *avroType {
	if t == nil || t.kind == kind {
		return t
	}
	if i := slices.IndexFunc(t.parts, func(p *avroType) bool { return p.kind == kind }); i >= 0 && t.kind == avroUnion {
		return t.parts[i]
	}
	return nil
}

// field returns the position of the record's field that holds a column, or -1:
// by name, else by one of the field's or the column's aliases, else in any case.
func (t *avroType) field(name string, aliases, declared []string) int {
	for _, matches := range []func(avro.SchemaField) bool{
		func(f avro.SchemaField) bool { return f.Name == name },
		func(f avro.SchemaField) bool {
			return slices.Contains(f.Aliases, name) || slices.Contains(aliases, f.Name)
		},
		func(f avro.SchemaField) bool {
			return strings.EqualFold(f.Name, name) && !slices.Contains(declared, f.Name)
		},
	} {
		if i := slices.IndexFunc(t.Fields, matches); i >= 0 {
			return i
		}
	}
	return -1
}

// binding says how a written type is read into a target.
type binding struct {
	*avroType
	step   avroStep
	to     *target   // nil if the value is skipped
	inner  []binding // for the type's parts; a record's are followed by those with presets
	preset []byte    // the default of a field that the writer lacks, encoded
}

// avroStep names the cases that readRecord handles in line.
type avroStep uint8

const (
	stepGeneral avroStep = iota
	stepUnion
	stepNull
	stepSkipLong
	stepSkipBytes
	stepSkipDouble
	stepInteger
	stepDouble
	stepString
	stepRow   // a branch of the whole schema that is a record
	stepNoRow // a branch of the whole schema that is no record
)

// bind pairs what was written with a target, or with nil to skip it. The
// table's own schema, if it has one, lends aliases and defaults.
func bind(written *avroType, to *target, own *avroType) (b binding, err error) {
	if to != nil && to.Kind == value.KindNull {
		to = nil
	}
	b = binding{avroType: written, to: to, step: stepFor(written, to)}
	add := func(part *avroType, to *target, own *avroType) {
		inner, innerErr := bind(part, to, own)
		b.inner = append(b.inner, inner)
		err = cmp.Or(err, innerErr)
	}
	switch {
	case written.kind == avroUnion:
		for _, branch := range written.parts {
			add(branch, to, own)
		}
	case to == nil:
	case written.kind == avroRecord && to.Kind == value.KindRow:
		b.inner, err = bindFields(written, to.parts, fieldNames(to.Fields), own.of(avroRecord))
	case written.kind == avroArray && to.Kind == value.KindArray, written.kind == avroMap && to.Kind == value.KindMap:
		own = own.of(written.kind)
		if own != nil {
			own = own.parts[0]
		}
		add(written.parts[0], to.part(1), own)
	}
	return b, err
}

func stepFor(written *avroType, to *target) avroStep {
	switch kind := written.kind; {
	case kind == avroUnion:
		return stepUnion
	case kind == avroNull:
		return stepNull
	case to == nil:
		return map[avroKind]avroStep{avroLong: stepSkipLong, avroString: stepSkipBytes, avroBytes: stepSkipBytes, avroDouble: stepSkipDouble}[kind]
	case kind == avroLong && to.IsInteger():
		return stepInteger
	case kind == avroDouble && to.Kind == value.KindDouble:
		return stepDouble
	case kind == avroString && to.Kind == value.KindString:
		return stepString
	}
	return stepGeneral
}

// bindFields pairs a written record's fields with targets. It returns a binding for each field,
// and then one for each target that the record lacks and the table's own schema has a default for.
func bindFields(written *avroType, targets []target, declared []string, own *avroType) ([]binding, error) {
	bindings := make([]binding, len(written.parts))
	for i, part := range written.parts {
		bindings[i], _ = bind(part, nil, nil) // only defaults can fail
	}
	for i := range targets {
		to := &targets[i]
		var ownField avro.SchemaField
		var ownType *avroType
		if own != nil {
			if j := own.field(to.name, nil, declared); j >= 0 {
				ownField = own.Fields[j]
				ownType = own.parts[j]
			}
		}
		var err error
		switch j := written.field(to.name, ownField.Aliases, declared); {
		case j >= 0 && bindings[j].to != nil:
			err = fmt.Errorf("the columns %s and %s are both the field %s", bindings[j].to.path, to.path, written.Fields[j].Name)
		case j >= 0:
			bindings[j], err = bind(written.parts[j], to, ownType)
		case ownField.Default != nil:
			var b binding
			b, err = bindDefault(&ownField, ownType, to)
			bindings = append(bindings, b)
		}
		if err != nil {
			return nil, err
		}
	}
	return bindings, nil
}

func bindDefault(field *avro.SchemaField, t *avroType, to *target) (binding, error) {
	b, err := bind(t, to, nil)
	if err != nil {
		return b, err
	}
	schema, err := field.Type.Schema()
	if err == nil {
		b.step = stepGeneral
		b.preset, err = schema.AppendEncode([]byte{}, field.Default)
	}
	if err != nil {
		return b, fmt.Errorf("encode the default of %s: %w", to.path, err)
	}
	return b, nil
}
