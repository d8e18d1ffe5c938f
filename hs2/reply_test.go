package hs2

import (
	"bytes"
	"reflect"
	"testing"

	"github.com/apache/thrift/lib/go/thrift"
	"github.com/beltran/gohive/hiveserver"
	"pgregory.net/rapid"

	"skep/sql/types"
)

func TestRepliesMatchTheGeneratedWriters(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		same := func(got []byte, result thrift.TStruct) {
			if want, err := thrift.NewTSerializer().Write(t.Context(), result); !bytes.Equal(got, want) {
				t.Fatalf("got  %q\nwant %q (%v)", got, want, err)
			}
		}
		h := &hiveserver.TOperationHandle{OperationId: anyIdentifier(t), HasResultSet: true}
		same(appendStarted(nil, h), &hiveserver.TCLIServiceExecuteStatementResult{
			Success: &hiveserver.TExecuteStatementResp{Status: success, OperationHandle: h},
		})
		number := rapid.Ptr(rapid.Int64(), true)
		status := &hiveserver.TGetOperationStatusResp{
			Status: success, OperationState: new(hiveserver.TOperationState(rapid.IntRange(0, 8).Draw(t, "state"))), HasResultSet: new(true),
			OperationStarted: number.Draw(t, "started"), OperationCompleted: number.Draw(t, "completed"), NumModifiedRows: number.Draw(t, "modified"),
		}
		same(appendStatus(nil, status), &hiveserver.TCLIServiceGetOperationStatusResult{Success: status})
	})
}

// Qualifiers are a map, so their bytes have no one order.
func TestSchemasAreReadBackByTheGeneratedCode(t *testing.T) {
	columns := []types.Field{{Name: "é", Type: &types.Type{Kind: types.KindString, Bound: types.Varchar, Length: 7}, Comment: "a note"}}
	for _, s := range samples {
		columns = append(columns, types.Field{Name: s.t.String(), Type: s.t})
	}
	want := &hiveserver.TCLIServiceGetResultSetMetadataResult{Success: &hiveserver.TGetResultSetMetadataResp{Status: success, Schema: schemaOf(columns, 1)}}
	generated, err := thrift.NewTSerializer().Write(t.Context(), want)
	must(t, err)
	reply, got := appendSchema(nil, want.Success.Schema), new(hiveserver.TCLIServiceGetResultSetMetadataResult)
	must(t, thrift.NewTDeserializer().Read(t.Context(), got, reply))
	if !reflect.DeepEqual(got, want) || len(reply) != len(generated) {
		t.Errorf("got  %q\nwant %q", reply, generated)
	}
}
