// Package wire builds and reads Spark Connect's messages by their fields' names, since the generated types are
// internal to spark-connect-go. A path is field names parted by dots, and a wrong one panics.
package wire

import (
	"iter"
	"strings"

	_ "github.com/apache/spark-connect-go/spark/sql/utils" // the smallest package that registers the descriptors
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
)

// Service starts the name of each method.
const Service = "/spark.connect.SparkConnectService/"

// Message is one of the package spark.connect.
type Message struct{ m protoreflect.Message }

// New returns an empty message of a type, such as ExecutePlanRequest.
func New(name string) Message {
	t, err := protoregistry.GlobalTypes.FindMessageByName(protoreflect.FullName("spark.connect." + name))
	if err != nil {
		panic(err)
	}
	return Message{t.New()}
}

// Proto returns what gRPC sends or fills.
func (m Message) Proto() proto.Message { return m.m.Interface() }

// find returns the last field of a path and the message that has it. With create, the messages on the way come to exist.
func (m Message) find(path string, create bool) (protoreflect.Message, protoreflect.FieldDescriptor) {
	for at := m.m; ; {
		name, rest, more := strings.Cut(path, ".")
		field := at.Descriptor().Fields().ByName(protoreflect.Name(name))
		switch path = rest; {
		case field == nil:
			panic("wire: " + string(at.Descriptor().Name()) + " has no field " + name)
		case !more:
			return at, field
		case create:
			at = at.Mutable(field).Message()
		default:
			at = at.Get(field).Message()
		}
	}
}

// Scalar lists the types of the fields that hold one value.
type Scalar interface {
	string | []byte | bool | int32 | int64
}

// Set gives a field its value.
func Set[T Scalar](m Message, path string, value T) {
	at, field := m.find(path, true)
	at.Set(field, protoreflect.ValueOf(value))
}

// Get returns a field's value, or its default.
func Get[T Scalar](m Message, path string) T {
	at, field := m.find(path, false)
	return at.Get(field).Interface().(T)
}

// SetEnum gives a field the value of a name.
func (m Message) SetEnum(path, name string) {
	at, field := m.find(path, true)
	at.Set(field, protoreflect.ValueOfEnum(field.Enum().Values().ByName(protoreflect.Name(name)).Number()))
}

// Has reports whether a field is set.
func (m Message) Has(path string) bool {
	at, field := m.find(path, false)
	return at.Has(field)
}

// Child returns a message within m, for reading.
func (m Message) Child(path string) Message {
	at, field := m.find(path, false)
	return Message{at.Get(field).Message()}
}

// Make returns a message within m, which it creates if it must.
func (m Message) Make(path string) Message {
	at, field := m.find(path, true)
	return Message{at.Mutable(field).Message()}
}

// Add appends a message to a list.
func (m Message) Add(path string) Message {
	at, field := m.find(path, true)
	return Message{at.Mutable(field).List().AppendMutable().Message()}
}

// AddText appends a string to a list.
func (m Message) AddText(path, text string) {
	at, field := m.find(path, true)
	at.Mutable(field).List().Append(protoreflect.ValueOfString(text))
}

func items[T any](m Message, path string, of func(protoreflect.Value) T) iter.Seq[T] {
	at, field := m.find(path, false)
	list := at.Get(field).List()
	return func(yield func(T) bool) {
		for i := 0; i < list.Len() && yield(of(list.Get(i))); i++ {
		}
	}
}

// List returns the messages of a list.
func (m Message) List(path string) iter.Seq[Message] {
	return items(m, path, func(v protoreflect.Value) Message { return Message{v.Message()} })
}

// Texts returns the strings of a list.
func (m Message) Texts(path string) iter.Seq[string] {
	return items(m, path, protoreflect.Value.String)
}

// Which returns the name of the field that is set in a oneof, or nothing.
func (m Message) Which(oneof string) string {
	if field := m.m.WhichOneof(m.m.Descriptor().Oneofs().ByName(protoreflect.Name(oneof))); field != nil {
		return string(field.Name())
	}
	return ""
}
