package decode

import (
	"strings"
	"time"

	"google.golang.org/protobuf/reflect/protoreflect"

	"pgweir/internal/format/protoschema"
	"pgweir/internal/format/registry"
	"pgweir/internal/sql/value"
)

// ProtobufOptions are the options of protobuf, which has a Message, and of protobuf-confluent,
// which has a Registry.
type ProtobufOptions struct {
	Message      protoreflect.MessageDescriptor
	Registry     *registry.Client
	Subject      string // where a sink registers its schema; "" for the topic's
	ReadDefaults bool   // read-default-values
	NullString   string // write-null-string-literal
}

func (p *Part) isProtobuf() bool { return p.Name == Protobuf || p.Name == RegistryProtobuf }

func (p *Part) configureProtobuf(o *options) {
	p.Lenient = o.flag("ignore-parse-errors")
	p.Protobuf.ReadDefaults = o.flag("read-default-values")
	p.Protobuf.NullString = o.text("write-null-string-literal", "")
	p.checkTypes(o, func(t value.Type, _ int) bool {
		return t.Kind != value.KindMap || t.Item(0).IsExact() || t.Item(0).Kind == value.KindString || t.Item(0).Kind == value.KindBoolean
	})
	if p.Name == RegistryProtobuf {
		p.Protobuf.Subject = subjectOption(o)
		p.Protobuf.Registry = p.newRegistry(o)
		return
	}
	p.Protobuf.Message = p.loadMessage(o)
	if o.err != nil {
		return
	}
	var columns []target
	for i, field := range p.Fields {
		columns = append(columns, newTarget(field, i, time.UTC))
	}
	binder := &protoBinder{}
	binder.bindMessage(p.Protobuf.Message, columns, fieldNames(p.Fields))
	if binder.mismatch != nil {
		o.fail(p.Option, "%v", binder.mismatch)
	}
}

// loadMessage compiles the table's .proto file, and finds its message there.
func (p *Part) loadMessage(o *options) protoreflect.MessageDescriptor {
	fileKey, path, _ := o.lookup("file")
	nameKey, name, _ := o.lookup("message-class-name")
	folders := strings.FieldsFunc(o.text("import-paths", ""), func(r rune) bool { return r == ';' })
	if path == "" {
		o.refuseUnknown(o.prefixes[0]) // a misspelt option explains a missing one
		o.fail(p.Option, "pgweir loads no Java class, so the format needs the schema itself: add '%s' = 'ride.proto'; "+
			"messages from a schema registry are '%s'", fileKey, RegistryProtobuf)
		return nil
	}
	file, err := protoschema.Load(path, folders)
	if err != nil {
		o.fail(fileKey, "'%s' can't be compiled: %v", fileKey, err)
		return nil
	}
	if name == "" && file.Messages().Len() == 1 {
		return file.Messages().Get(0)
	}
	message := protoschema.Find(file, name)
	if message == nil {
		var names []string
		for _, each := range protoschema.Messages(file) {
			names = append(names, string(each.FullName()))
		}
		o.fail(nameKey, "'%s' must name one of the messages in %s: %.400s", nameKey, path, strings.Join(names, ", "))
	}
	return message
}

func (o ProtobufOptions) describe() (details []string) {
	if o.Message != nil {
		details = append(details, "message "+string(o.Message.FullName()))
	}
	if o.ReadDefaults {
		details = append(details, "read-default-values")
	}
	return details
}
