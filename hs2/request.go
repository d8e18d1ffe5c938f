package hs2

import (
	"github.com/apache/thrift/lib/go/thrift"
	"github.com/beltran/gohive/hiveserver"
)

// The calls that make up each statement.
const (
	executeCall = "ExecuteStatement"
	statusCall  = "GetOperationStatus"
	schemaCall  = "GetResultSetMetadata"
	fetchCall   = "FetchResults"
	closeCall   = "CloseOperation"
)

// request is one of those calls, with its arguments.
type request struct {
	name     string
	sequence int32
	handle   handle // the session's in an executeCall, else the operation's

	statement string
	overlay   map[string]string
	async     bool
	timeout   int64 // seconds

	progress bool // is wanted with the status

	orientation hiveserver.TFetchOrientation
	maxRows     int64
	fetchType   int16
}

// decode reads a call that lies whole in message, with its fields in the order in which Thrift's compilers write them.
// It returns the call's length, or 0 for any other bytes, which are for the generated code to judge.
func (r *request) decode(message []byte) int {
	in := fields{rest: message}
	if wire.Uint32(in.take(4)) != thrift.VERSION_1|uint32(thrift.CALL) {
		return 0
	}
	name := in.text(in.take(4))
	r.sequence = int32(wire.Uint32(in.take(4)))
	in.required(thrift.STRUCT, 1, 0) // req
	switch string(name) {
	case executeCall:
		r.name, r.handle = executeCall, in.handle()
		in.end()
		r.statement = string(in.text(in.required(thrift.STRING, 2, 4)))
		if in.has(thrift.MAP, 3) { // Hive's JDBC driver sends an empty confOverlay
			in.require(wire.Uint32(in.required(thrift.MAP, 3, 2+4)[2:]) == 0)
		}
		r.async = in.optional(thrift.BOOL, 4, 1)[0] == 1
		r.timeout = int64(wire.Uint64(in.optional(thrift.I64, 5, 8)))
	case statusCall:
		r.name, r.handle = statusCall, in.operationHandle()
		r.progress = in.optional(thrift.BOOL, 2, 1)[0] == 1
	case schemaCall:
		r.name, r.handle = schemaCall, in.operationHandle()
	case fetchCall:
		r.name, r.handle = fetchCall, in.operationHandle()
		r.orientation = hiveserver.TFetchOrientation(int32(wire.Uint32(in.required(thrift.I32, 2, 4))))
		r.maxRows = int64(wire.Uint64(in.required(thrift.I64, 3, 8)))
		r.fetchType = int16(wire.Uint16(in.optional(thrift.I16, 4, 2)))
	case closeCall:
		r.name, r.handle = closeCall, in.operationHandle()
	default:
		return 0
	}
	in.end() // req
	in.end() // the arguments
	if in.differs {
		return 0
	}
	return len(message) - len(in.rest)
}

// fields reads Thrift's binary protocol where the caller knows what comes. A number that is not there reads as 0.
type fields struct {
	rest    []byte
	differs bool // from what the caller required
}

var zeros [8]byte

func (in *fields) require(holds bool) bool {
	in.differs = in.differs || !holds
	return holds
}

func (in *fields) take(size int) (taken []byte) {
	if !in.require(size <= len(in.rest)) {
		return zeros[:size]
	}
	taken, in.rest = in.rest[:size], in.rest[size:]
	return taken
}

// text takes the bytes that follow their length.
func (in *fields) text(length []byte) []byte {
	size := int64(wire.Uint32(length))
	if !in.require(size <= int64(len(in.rest))) {
		return nil
	}
	return in.take(int(size))
}

func (in *fields) has(kind thrift.TType, id byte) bool {
	return len(in.rest) >= 3 && [3]byte(in.rest) == [3]byte{byte(kind), 0, id}
}

func (in *fields) optional(kind thrift.TType, id byte, size int) []byte {
	if !in.has(kind, id) {
		return zeros[:size]
	}
	in.rest = in.rest[3:]
	return in.take(size)
}

func (in *fields) required(kind thrift.TType, id byte, size int) []byte {
	in.require(in.has(kind, id))
	return in.optional(kind, id, size)
}

func (in *fields) end() { in.require(in.take(1)[0] == thrift.STOP) }

// handle opens a TSessionHandle or TOperationHandle, and reads its identifier.
func (in *fields) handle() handle {
	in.required(thrift.STRUCT, 1, 0)
	in.required(thrift.STRUCT, 1, 0)
	id := hiveserver.THandleIdentifier{GUID: in.text(in.required(thrift.STRING, 1, 4)), Secret: in.text(in.required(thrift.STRING, 2, 4))}
	in.end()
	return handleOf(&id)
}

func (in *fields) operationHandle() handle {
	h := in.handle()
	in.required(thrift.I32, 2, 4)    // operationType
	in.required(thrift.BOOL, 3, 1)   // hasResultSet
	in.optional(thrift.DOUBLE, 4, 8) // modifiedRowCount
	in.end()
	return h
}
