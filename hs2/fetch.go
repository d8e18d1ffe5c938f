package hs2

import (
	"context"
	"errors"
	"time"

	"github.com/apache/thrift/lib/go/thrift"
	"github.com/beltran/gohive/hiveserver"

	"skep/exec/vector"
	"skep/session"
	"skep/sql/sqlerr"
	"skep/sql/types"
)

// FetchResults completes the generated interface. Calls go to fetchResults, which does not build the reply's structs.
func (*caller) FetchResults(context.Context, *hiveserver.TFetchResultsReq) (*hiveserver.TFetchResultsResp, error) {
	return nil, errors.ErrUnsupported
}

func (c *caller) fetchResults(ctx context.Context, p thrift.TProtocol, sequence int32) error {
	var args hiveserver.TCLIServiceFetchResultsArgs
	if err := args.Read(ctx, p); err != nil {
		return errors.Join(err, refuse(ctx, p, fetchCall, sequence, thrift.PROTOCOL_ERROR, err.Error()))
	}
	return c.answer(ctx, p, &request{
		name: fetchCall, sequence: sequence, handle: handleOf(args.Req.OperationHandle.OperationId),
		orientation: args.Req.Orientation, maxRows: args.Req.MaxRows, fetchType: args.Req.FetchType,
	})
}

func (c *caller) fetch(ctx context.Context, p thrift.TProtocol, r *request) error {
	reply := c.transport.Out()
	start := len(*reply)
	ahead, err := c.appendFetch(ctx, reply, r)
	if ahead != nil {
		defer func() { go ahead() }() // once this reply is on its way
	}
	if err != nil {
		*reply = (*reply)[:start]
		result := hiveserver.TCLIServiceFetchResultsResult{Success: &hiveserver.TFetchResultsResp{Status: statusOf(err)}}
		if err := result.Write(ctx, p); err != nil {
			return err
		}
	}
	return p.Flush(ctx)
}

var directions = map[hiveserver.TFetchOrientation]session.Direction{
	hiveserver.TFetchOrientation_FETCH_NEXT:  session.Next,
	hiveserver.TFetchOrientation_FETCH_FIRST: session.First,
	hiveserver.TFetchOrientation_FETCH_PRIOR: session.Prior,
}

const fetchLog = 1

// appendFetch may return work to do before the next fetch.
func (c *caller) appendFetch(ctx context.Context, reply *[]byte, r *request) (ahead func(), _ error) {
	op, err := c.operation(r.handle)
	if err != nil {
		return nil, err
	}
	from, ok := directions[r.orientation]
	if !ok {
		return nil, sqlerr.Class{State: "HY106"}.Errorf("The fetch type %s is not supported for this resultset", r.orientation)
	}
	columnar := op.session.version >= hiveserver.TProtocolVersion_HIVE_CLI_SERVICE_PROTOCOL_V6
	if r.fetchType == fetchLog {
		page := logPage(op.readLog(from == session.First, r.maxRows))
		*reply, err = c.rows.appendReply(*reply, page, columnar, ctx.Err)
		return nil, err
	}
	defer c.watch()()
	defer op.hold()()
	lead := len(*reply)
	err = op.Fetch(ctx, from, r.maxRows, func(page *session.Page, yield func() error) (err error) {
		if page.Previews = int64(page.Rows) == r.maxRows && page.Rows*len(page.Columns) >= aheadCells; page.Previews {
			ahead = func() { op.encodeAhead(lead, r.maxRows, columnar) }
		}
		if next := &op.ahead; next.rows > 0 && next.rows <= page.Rows && next.offset == page.Offset && next.lead == lead {
			copy(next.reply, *reply)
			*reply, page.Rows, *next = next.reply, next.rows, encodedPage{reply: *reply}
			return nil
		}
		*reply, err = c.rows.appendReply(*reply, page, columnar, yield)
		return err
	})
	return ahead, err
}

// aheadCells is the size of a page from which it pays to encode the next while the client decodes it.
const aheadCells = 2000

// encodedPage is a reply that is ready before it is asked for. The result's fetch lock guards it.
type encodedPage struct {
	offset int64
	rows   int
	lead   int // bytes left free for the frame's and the message's headers, so that it is sent without a copy
	reply  []byte
}

func (op *openOperation) encodeAhead(lead int, limit int64, columnar bool) {
	op.Preview(limit, func(page *session.Page, yield func() error) (held int) {
		reply, err := new(rowSetWriter).appendReply(vector.Sized(op.ahead.reply, lead), page, columnar, yield)
		if op.ahead = (encodedPage{page.Offset, page.Rows, lead, reply}); err != nil {
			op.ahead = encodedPage{}
		}
		return cap(op.ahead.reply)
	})
}

func logPage(lines []string) *session.Page {
	batch := vector.NewBatch([]*types.Type{types.String})
	for _, line := range lines {
		batch.Cols[0].AppendStr(line)
	}
	return &session.Page{
		Columns: []types.Field{{Name: "operation_log", Type: types.String}}, Zone: time.UTC,
		Rows: len(lines), Parts: []session.Part{{Batch: batch, Hi: len(lines)}},
	}
}
