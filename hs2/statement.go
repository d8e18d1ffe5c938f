package hs2

import (
	"context"
	"fmt"
	"math"
	"time"

	"github.com/beltran/gohive/hiveserver"
	"github.com/google/uuid"

	"skep/session"
	"skep/sql/types"
)

func (c *caller) ExecuteStatement(ctx context.Context, req *hiveserver.TExecuteStatementReq) (*hiveserver.TExecuteStatementResp, error) {
	r := &request{handle: handleOf(req.SessionHandle.SessionId), statement: req.Statement, overlay: req.ConfOverlay, async: req.RunAsync, timeout: req.QueryTimeout}
	return c.execute(ctx, r), nil
}

func (c *caller) execute(ctx context.Context, r *request) *hiveserver.TExecuteStatementResp {
	timeout := time.Duration(min(max(r.timeout, 0), math.MaxInt32)) * time.Second
	statement := session.Request{SQL: r.statement, Overlay: r.overlay, Timeout: timeout}
	if r.async {
		statement.Launch = c.launch
	}
	h, err := c.submit(ctx, r.handle, hiveserver.TOperationType_EXECUTE_STATEMENT, r.async,
		func(s *session.Session) (*session.Operation, error) { return s.Execute(statement) })
	return &hiveserver.TExecuteStatementResp{Status: statusOf(err), OperationHandle: h}
}

// submit starts an operation. Unless it is asynchronous, it waits, and one that fails gets no handle.
func (c *caller) submit(ctx context.Context, in handle, kind hiveserver.TOperationType, async bool,
	start func(*session.Session) (*session.Operation, error),
) (*hiveserver.TOperationHandle, error) {
	open, err := c.session(in)
	if err != nil {
		return nil, err
	}
	started, err := start(open.Session)
	if err != nil {
		return nil, err
	}
	op := &openOperation{Operation: started, session: open, metadata: kind != hiveserver.TOperationType_EXECUTE_STATEMENT}
	defer op.hold()()
	if err := c.addOperation(op); err != nil {
		return nil, err
	}
	result := &hiveserver.TOperationHandle{OperationId: op.handle.identifier(), OperationType: kind, HasResultSet: true}
	if async {
		return result, nil
	}
	defer c.watch()()
	status := op.Wait(ctx)
	if ctx.Err() != nil {
		c.closeOperation(op) // nobody will learn its handle
		return nil, context.Cause(ctx)
	} else if status.State == session.Failed {
		c.closeOperation(op)
		return nil, fmt.Errorf("%w: %w", errRunning, status.Err)
	}
	if status.Modified >= 0 {
		result.ModifiedRowCount = new(float64(status.Modified))
	}
	return result, nil
}

const errRunning = hiveError("Error running query")

var wireStates = map[session.State]hiveserver.TOperationState{
	session.Running:  hiveserver.TOperationState_RUNNING_STATE,
	session.Finished: hiveserver.TOperationState_FINISHED_STATE,
	session.Canceled: hiveserver.TOperationState_CANCELED_STATE,
	session.TimedOut: hiveserver.TOperationState_TIMEDOUT_STATE,
	session.Failed:   hiveserver.TOperationState_ERROR_STATE,
}

func (c *caller) GetOperationStatus(ctx context.Context, req *hiveserver.TGetOperationStatusReq) (*hiveserver.TGetOperationStatusResp, error) {
	return c.status(ctx, &request{handle: handleOf(req.OperationHandle.OperationId), progress: req.GetGetProgressUpdate()}), nil
}

// status is called once for every row by Hive's JDBC driver, so it sets no timer unless it must wait.
func (c *caller) status(ctx context.Context, r *request) *hiveserver.TGetOperationStatusResp {
	op, err := c.operation(r.handle)
	if err != nil {
		return &hiveserver.TGetOperationStatusResp{Status: statusOf(err)}
	}
	status := op.Status()
	if status.State == session.Running {
		defer op.hold()()
		poll, cancel := context.WithTimeout(ctx, c.longPoll)
		defer cancel()
		status = op.Wait(poll)
	}
	resp := &hiveserver.TGetOperationStatusResp{Status: success, OperationState: new(wireStates[status.State]), HasResultSet: new(true)}
	if resp.OperationStarted = new(status.Started.UnixMilli()); !status.Ended.IsZero() {
		resp.OperationCompleted = new(status.Ended.UnixMilli())
	}
	if r.progress {
		resp.ProgressUpdateResponse = op.bar(status)
	}
	if status.State == session.Failed {
		failed := statusOf(fmt.Errorf("%w: %w", errRunning, status.Err))
		resp.SqlState, resp.ErrorCode, resp.ErrorMessage = failed.SqlState, failed.ErrorCode, failed.ErrorMessage
	}
	if status.Modified >= 0 {
		resp.NumModifiedRows = new(status.Modified)
	}
	return resp
}

func (c *caller) CancelOperation(_ context.Context, req *hiveserver.TCancelOperationReq) (*hiveserver.TCancelOperationResp, error) {
	op, err := c.operation(handleOf(req.OperationHandle.OperationId))
	if err == nil {
		op.Cancel()
	}
	return &hiveserver.TCancelOperationResp{Status: statusOf(err)}, nil
}

func (c *caller) CloseOperation(_ context.Context, req *hiveserver.TCloseOperationReq) (*hiveserver.TCloseOperationResp, error) {
	return c.close(handleOf(req.OperationHandle.OperationId)), nil
}

func (c *caller) close(h handle) *hiveserver.TCloseOperationResp {
	op, err := c.operation(h)
	if err == nil {
		c.closeOperation(op)
	}
	return &hiveserver.TCloseOperationResp{Status: statusOf(err)}
}

func (c *caller) GetQueryId(_ context.Context, req *hiveserver.TGetQueryIdReq) (*hiveserver.TGetQueryIdResp, error) {
	op, err := c.operation(handleOf(req.OperationHandle.OperationId))
	if err != nil {
		return nil, err // the reply has no status
	}
	started, id := op.Status().Started.UTC().Format("20060102150405"), uuid.UUID(req.OperationHandle.OperationId.GUID)
	return &hiveserver.TGetQueryIdResp{QueryId: fmt.Sprintf("%s_%s_%s", op.session.User(), started, id)}, nil
}

func (c *caller) GetResultSetMetadata(ctx context.Context, req *hiveserver.TGetResultSetMetadataReq) (*hiveserver.TGetResultSetMetadataResp, error) {
	return c.schema(ctx, handleOf(req.OperationHandle.OperationId)), nil
}

func (c *caller) schema(ctx context.Context, h handle) *hiveserver.TGetResultSetMetadataResp {
	op, err := c.operation(h)
	var columns []types.Field
	if err == nil {
		defer c.watch()()
		defer op.hold()()
		columns, err = op.Columns(ctx)
	}
	if err != nil {
		return &hiveserver.TGetResultSetMetadataResp{Status: statusOf(err)}
	}
	first := 0
	if op.metadata {
		first = 1 // as Spark numbers them
	}
	return &hiveserver.TGetResultSetMetadataResp{Status: success, Schema: schemaOf(columns, first)}
}
