package hs2

import (
	"context"
	"encoding/binary"

	"github.com/apache/thrift/lib/go/thrift"
	"github.com/beltran/gohive/hiveserver"
)

// answer serves a request. It appends the usual replies itself, and leaves failures and rare fields to the generated writers.
func (c *caller) answer(ctx context.Context, p thrift.TProtocol, r *request) (err error) {
	out := c.transport.Out()
	*out = wire.AppendUint32(*out, thrift.VERSION_1|uint32(thrift.REPLY))
	*out = wire.AppendUint32(appendString(*out, r.name), uint32(r.sequence))
	switch r.name {
	case fetchCall:
		return c.fetch(ctx, p, r)
	case executeCall:
		if resp := c.execute(ctx, r); resp.Status == success && resp.OperationHandle.ModifiedRowCount == nil {
			*out = appendStarted(*out, resp.OperationHandle)
		} else {
			err = (&hiveserver.TCLIServiceExecuteStatementResult{Success: resp}).Write(ctx, p)
		}
	case statusCall:
		if resp := c.status(ctx, r); resp.Status == success && resp.ErrorMessage == nil && resp.ProgressUpdateResponse == nil {
			*out = appendStatus(*out, resp)
		} else {
			err = (&hiveserver.TCLIServiceGetOperationStatusResult{Success: resp}).Write(ctx, p)
		}
	case schemaCall:
		if resp := c.schema(ctx, r.handle); resp.Status == success {
			*out = appendSchema(*out, resp.Schema)
		} else {
			err = (&hiveserver.TCLIServiceGetResultSetMetadataResult{Success: resp}).Write(ctx, p)
		}
	case closeCall:
		if resp := c.close(r.handle); resp.Status == success {
			*out = appendEnds(appendSuccess(*out), 2)
		} else {
			err = (&hiveserver.TCLIServiceCloseOperationResult{Success: resp}).Write(ctx, p)
		}
	}
	if err != nil {
		return err
	}
	return p.Flush(ctx)
}

var wire = binary.BigEndian

func appendField(dst []byte, t thrift.TType, id int16) []byte {
	return wire.AppendUint16(append(dst, byte(t)), uint16(id))
}

func appendList(dst []byte, id int16, elem thrift.TType, n int) []byte {
	return wire.AppendUint32(append(appendField(dst, thrift.LIST, id), byte(elem)), uint32(n))
}

func appendString[T string | []byte](dst []byte, text T) []byte {
	return append(wire.AppendUint32(dst, uint32(len(text))), text...)
}

func appendI32(dst []byte, id int16, n int32) []byte {
	return wire.AppendUint32(appendField(dst, thrift.I32, id), uint32(n))
}

func appendOptionalI64(dst []byte, id int16, n *int64) []byte {
	if n == nil {
		return dst
	}
	return wire.AppendUint64(appendField(dst, thrift.I64, id), uint64(*n))
}

// appendEnds closes structs, with thrift.STOP for each.
func appendEnds(dst []byte, structs int) []byte { return append(dst, zeros[:structs]...) }

// appendSuccess opens a call's result and its response, and gives the status.
func appendSuccess(dst []byte) []byte {
	dst = appendField(appendField(dst, thrift.STRUCT, 0), thrift.STRUCT, 1)
	return appendEnds(appendI32(dst, 1, int32(hiveserver.TStatusCode_SUCCESS_STATUS)), 1)
}

func appendStarted(dst []byte, h *hiveserver.TOperationHandle) []byte {
	dst = appendField(appendField(appendSuccess(dst), thrift.STRUCT, 2), thrift.STRUCT, 1)
	dst = appendString(appendField(dst, thrift.STRING, 1), h.OperationId.GUID)
	dst = appendString(appendField(dst, thrift.STRING, 2), h.OperationId.Secret)
	dst = appendI32(appendEnds(dst, 1), 2, int32(h.OperationType))
	return appendEnds(append(appendField(dst, thrift.BOOL, 3), 1), 3) // hasResultSet
}

func appendStatus(dst []byte, resp *hiveserver.TGetOperationStatusResp) []byte {
	dst = appendI32(appendSuccess(dst), 2, int32(*resp.OperationState))
	dst = appendOptionalI64(dst, 7, resp.OperationStarted)
	dst = appendOptionalI64(dst, 8, resp.OperationCompleted)
	dst = append(appendField(dst, thrift.BOOL, 9), 1) // hasResultSet
	return appendEnds(appendOptionalI64(dst, 11, resp.NumModifiedRows), 2)
}

// appendSchema takes what schemaOf gives.
func appendSchema(dst []byte, schema *hiveserver.TTableSchema) []byte {
	dst = appendList(appendField(appendSuccess(dst), thrift.STRUCT, 2), 1, thrift.STRUCT, len(schema.Columns))
	for _, column := range schema.Columns {
		dst = appendString(appendField(dst, thrift.STRING, 1), column.ColumnName)
		dst = appendTypeDesc(appendField(dst, thrift.STRUCT, 2), column.TypeDesc.Types[0].PrimitiveEntry)
		dst = appendI32(dst, 3, column.Position)
		dst = appendEnds(appendString(appendField(dst, thrift.STRING, 4), *column.Comment), 1)
	}
	return appendEnds(dst, 3)
}

func appendTypeDesc(dst []byte, entry *hiveserver.TPrimitiveTypeEntry) []byte {
	dst = appendField(appendList(dst, 1, thrift.STRUCT, 1), thrift.STRUCT, 1) // types, primitiveEntry
	dst = appendField(appendI32(dst, 1, int32(entry.Type)), thrift.STRUCT, 2)
	dst = append(appendField(dst, thrift.MAP, 1), thrift.STRING, thrift.STRUCT)
	dst = wire.AppendUint32(dst, uint32(len(entry.TypeQualifiers.Qualifiers)))
	for name, value := range entry.TypeQualifiers.Qualifiers {
		dst = appendEnds(appendI32(appendString(dst, name), 1, *value.I32Value), 1)
	}
	return appendEnds(dst, 4)
}
