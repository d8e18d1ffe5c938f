package hs2

import (
	"context"
	"reflect"
	"testing"

	"github.com/apache/thrift/lib/go/thrift"
	"github.com/beltran/gohive/hiveserver"
	"pgregory.net/rapid"
)

func anyIdentifier(t *rapid.T) *hiveserver.THandleIdentifier {
	half := rapid.OneOf(rapid.SliceOfN(rapid.Byte(), 16, 16), rapid.SliceOfN(rapid.Byte(), 15, 17))
	return &hiveserver.THandleIdentifier{GUID: half.Draw(t, "guid"), Secret: half.Draw(t, "secret")}
}

// anyCall returns a call as the generated code writes it.
func anyCall(t *rapid.T) []byte {
	op := &hiveserver.TOperationHandle{OperationId: anyIdentifier(t), ModifiedRowCount: rapid.Ptr(rapid.Float64(), true).Draw(t, "modified")}
	number, on := rapid.Int64().Draw(t, "number"), rapid.Ptr(rapid.Bool(), true).Draw(t, "switch")
	name := rapid.SampledFrom([]string{executeCall, statusCall, schemaCall, fetchCall, closeCall}).Draw(t, "name")
	args := map[string]thrift.TStruct{
		executeCall: &hiveserver.TCLIServiceExecuteStatementArgs{Req: &hiveserver.TExecuteStatementReq{
			SessionHandle: &hiveserver.TSessionHandle{SessionId: op.OperationId}, Statement: rapid.String().Draw(t, "statement"),
			ConfOverlay: rapid.SampledFrom([]map[string]string{nil, {}}).Draw(t, "overlay"), RunAsync: on != nil, QueryTimeout: number,
		}},
		statusCall: &hiveserver.TCLIServiceGetOperationStatusArgs{Req: &hiveserver.TGetOperationStatusReq{OperationHandle: op, GetProgressUpdate: on}},
		schemaCall: &hiveserver.TCLIServiceGetResultSetMetadataArgs{Req: &hiveserver.TGetResultSetMetadataReq{OperationHandle: op}},
		fetchCall: &hiveserver.TCLIServiceFetchResultsArgs{Req: &hiveserver.TFetchResultsReq{
			OperationHandle: op, Orientation: hiveserver.TFetchOrientation(number % 7), MaxRows: number, FetchType: int16(number % 3),
		}},
		closeCall: &hiveserver.TCLIServiceCloseOperationArgs{Req: &hiveserver.TCloseOperationReq{OperationHandle: op}},
	}[name]
	out := thrift.NewTMemoryBuffer()
	if err := thrift.NewTStandardClient(nil, nil).Send(t.Context(), thrift.NewTBinaryProtocolConf(out, nil), rapid.Int32().Draw(t, "sequence"), name, args); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

// readGenerated returns what the generated code makes of a call, and how many bytes it leaves.
func readGenerated(ctx context.Context, message []byte) (r request, left int, err error) {
	in := thrift.NewTMemoryBuffer()
	in.Buffer.Write(message)
	p := thrift.NewTBinaryProtocolConf(in, nil)
	if r.name, _, r.sequence, err = p.ReadMessageBegin(ctx); err != nil {
		return r, 0, err
	}
	// The other calls' arguments are the start of a status call's.
	switch r.name {
	case executeCall:
		var args hiveserver.TCLIServiceExecuteStatementArgs
		if err = args.Read(ctx, p); err == nil {
			req := args.Req
			r.handle, r.statement, r.async, r.timeout = handleOf(req.SessionHandle.SessionId), req.Statement, req.RunAsync, req.QueryTimeout
			if len(req.ConfOverlay) > 0 {
				r.overlay = req.ConfOverlay
			}
		}
	case fetchCall:
		var args hiveserver.TCLIServiceFetchResultsArgs
		if err = args.Read(ctx, p); err == nil {
			req := args.Req
			r.handle, r.orientation, r.maxRows, r.fetchType = handleOf(req.OperationHandle.OperationId), req.Orientation, req.MaxRows, req.FetchType
		}
	default:
		var args hiveserver.TCLIServiceGetOperationStatusArgs
		if err = args.Read(ctx, p); err == nil {
			r.handle, r.progress = handleOf(args.Req.OperationHandle.OperationId), args.Req.GetGetProgressUpdate()
		}
	}
	return r, in.Len(), err
}

// decodesAlike reports whether message is decoded, and fails if the generated code reads it otherwise.
func decodesAlike(t *rapid.T, message []byte) bool {
	var got request
	n := got.decode(message)
	if n == 0 {
		return false
	}
	if want, left, err := readGenerated(t.Context(), message); err != nil || n != len(message)-left || !reflect.DeepEqual(got, want) {
		t.Fatalf("%q gave %+v in %d bytes; the generated code gives %+v in %d (%v)", message, got, n, want, len(message)-left, err)
	}
	return true
}

func TestRequestsAreDecodedAsByTheGeneratedCode(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		call := anyCall(t)
		if !decodesAlike(t, call) || !decodesAlike(t, append(call, call...)) {
			t.Fatalf("%q was not decoded", call)
		}
		change := rapid.ByteMin(1).Draw(t, "change")
		for i := range call {
			if decodesAlike(t, call[:i]) {
				t.Fatalf("the first %d bytes of %q were taken for a call", i, call)
			}
			call[i] ^= change
			decodesAlike(t, call)
			call[i] ^= change
		}
	})
}
