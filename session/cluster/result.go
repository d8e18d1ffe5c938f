package cluster

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/google/uuid"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"skep/exec/vector"
	"skep/session/cluster/wire"
	"skep/sql/types"
)

// A stream that breaks is taken up where it stopped, this often and this far apart.
const (
	maxReattempts = 3
	reattachPause = 200 * time.Millisecond
)

// Result is a statement at work on the cluster. The server sends no faster than Receive is called.
type Result struct {
	Columns []types.Field // none for a command without a result

	session  *Session
	ctx      context.Context
	hangUp   context.CancelFunc
	id       string
	progress func(share float64)

	stream     grpc.ClientStream
	last       string // the id of the last response
	reattempts int
	ended      bool // on the server

	arrow []byte // the rows in hand
	rows  int64  // in it
	total int64  // before it
	batch *vector.Batch
}

// Execute sends a statement, once, and waits for its columns. A command has run by then. Close the result.
// progress, which may be nil, is told the share of tasks that have ended.
func (s *Session) Execute(ctx context.Context, sql string, progress func(share float64)) (*Result, error) {
	r := &Result{session: s, id: uuid.NewString(), progress: progress}
	r.ctx, r.hangUp = context.WithCancel(ctx)
	request := r.request("ExecutePlanRequest")
	wire.Set(request, "plan.root.sql.query", sql)
	// Only such a stream heeds flow control, and says when it is complete.
	wire.Set(request.Add("request_options"), "reattach_options.reattachable", true)
	err := r.attach("ExecutePlan", request)
	for typed := false; err == nil && !typed && !r.ended; {
		var response wire.Message
		if response, err = r.next(); err == nil && response.Has("schema") {
			r.Columns, err = fieldsOf(response.Child("schema"))
			typed = true
		}
		if err == nil && response.Has("arrow_batch") {
			err = s.unavailable("it sent rows before their columns")
		}
	}
	if err != nil {
		r.Close()
		return nil, err
	}
	r.batch = vector.NewBatch(types.StructOf(r.Columns...).Unbound().Children())
	return r, nil
}

func (r *Result) request(name string) wire.Message {
	request := r.session.request(name)
	wire.Set(request, "operation_id", r.id)
	return request
}

func (r *Result) attach(method string, request wire.Message) (err error) {
	client := r.session.client
	r.stream, err = client.conn.NewStream(client.outgoing(r.ctx), &grpc.StreamDesc{ServerStreams: true}, wire.Service+method)
	if err == nil {
		// After io.EOF, the stream's first response has the cause.
		if err = r.stream.SendMsg(request.Proto()); err == nil || errors.Is(err, io.EOF) {
			return r.stream.CloseSend()
		}
	}
	return r.session.failure(r.ctx, err)
}

// reattach asks for the responses after the last. It never starts the statement.
func (r *Result) reattach() error {
	request := r.request("ReattachExecuteRequest")
	if r.last != "" {
		wire.Set(request, "last_response_id", r.last)
	}
	return r.attach("ReattachExecute", request)
}

func (r *Result) next() (wire.Message, error) {
	for {
		response := wire.New("ExecutePlanResponse")
		err := r.stream.RecvMsg(response.Proto())
		switch {
		case err == nil:
			r.note(response)
			return response, nil
		case errors.Is(err, io.EOF): // the server ends each stream after some time or size
		case status.Code(err) == codes.Unavailable && r.reattempts < maxReattempts:
			r.reattempts++
			time.Sleep(reattachPause)
		default:
			err = r.session.failure(r.ctx, err)
			r.ended = !r.session.broken
			return response, err
		}
		if err := r.reattach(); err != nil {
			return response, err
		}
	}
}

func (r *Result) note(response wire.Message) {
	r.session.serverID = wire.Get[string](response, "server_side_session_id")
	r.last, r.reattempts, r.ended = wire.Get[string](response, "response_id"), 0, response.Has("result_complete")
	var done, all int64
	for stage := range response.List("execution_progress.stages") {
		done, all = done+wire.Get[int64](stage, "num_completed_tasks"), all+wire.Get[int64](stage, "num_tasks")
	}
	if all > 0 && r.progress != nil {
		r.progress(float64(done) / float64(all))
	}
}

// Receive waits for more rows, which Decode then gives. It reports false at the end.
func (r *Result) Receive() (bool, error) {
	for !r.ended {
		response, err := r.next()
		if err != nil {
			return false, err
		} else if !response.Has("arrow_batch") {
			continue
		}
		r.total += r.rows
		r.arrow, r.rows = wire.Get[[]byte](response, "arrow_batch.data"), wire.Get[int64](response, "arrow_batch.row_count")
		if response.Has("arrow_batch.start_offset") && wire.Get[int64](response, "arrow_batch.start_offset") != r.total {
			return false, r.session.unavailable("it skipped or repeated rows of the result")
		}
		return true, nil
	}
	return false, nil
}

// Bytes returns the size of the rows in hand.
func (r *Result) Bytes() int64 { return int64(len(r.arrow)) }

// Close interrupts the statement if it has not ended, and frees what the server keeps of it. It does not wait.
func (r *Result) Close() {
	r.hangUp()
	s, ended := r.session, r.ended
	interrupt, release := r.request("InterruptRequest"), r.request("ReleaseExecuteRequest")
	interrupt.SetEnum("interrupt_type", "INTERRUPT_TYPE_OPERATION_ID")
	release.Make("release_all")
	s.broken = s.broken || !ended
	s.tidying.Go(func() {
		if !ended {
			s.client.tidy("Interrupt", interrupt)
		}
		s.client.tidy("ReleaseExecute", release)
	})
}

// Run runs a statement with a small result, and returns that.
func (s *Session) Run(ctx context.Context, sql string) (rows [][]types.Value, err error) {
	result, err := s.Execute(ctx, sql, nil)
	if err != nil {
		return nil, err
	}
	defer result.Close()
	for {
		if more, err := result.Receive(); !more {
			return rows, err
		}
		if err := result.Decode(func(b *vector.Batch) error {
			for i := range b.N {
				row := make([]types.Value, len(b.Cols))
				for k, col := range b.Cols {
					row[k] = col.Cell(i).Value()
				}
				rows = append(rows, row)
			}
			return nil
		}); err != nil {
			return nil, err
		}
	}
}
