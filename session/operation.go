package session

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"skep/conf"
	"skep/exec"
	"skep/pool"
	"skep/sql/sqlerr"
	"skep/sql/types"
)

// State is where an operation is in its life.
type State string

// The states. A Finished operation whose rows still stream can yet become Failed or Canceled.
const (
	Running  State = "RUNNING"
	Finished State = "FINISHED" // it has ended, or its result buffer is full
	Canceled State = "CANCELED"
	TimedOut State = "TIMEDOUT"
	Failed   State = "ERROR"
)

// Status is an operation's state and what is known of its outcome.
type Status struct {
	State          State
	Err            *Failure // of a Failed one
	Started, Ended time.Time
	Modified       int64 // rows written, or -1
}

// Failure is an error as the user sees it.
type Failure struct {
	Message string // with the place in the statement, if that is known
	cause   error
}

func (f *Failure) Error() string { return f.Message }

func (f *Failure) Unwrap() error { return f.cause }

// Failure returns why there are no rows to fetch, or nil.
func (s Status) Failure() error {
	switch s.State {
	case Finished:
		return nil
	case Failed:
		return s.Err
	default:
		return &Failure{Message: "Expected state FINISHED, but found " + string(s.State)}
	}
}

// Operation is a statement from its start until the client lets go of its result.
type Operation struct {
	ID      uint64 // unique in the engine
	Session *Session

	sql     string // its start
	engine  *Engine
	job     *pool.Job
	profile exec.Profile
	stop    context.CancelFunc
	settled chan struct{} // closed when the state leaves Running
	typed   chan struct{} // closed when the columns are known, or never will be
	results *results

	relayed     atomic.Uint64 // the bits of the share that the cluster has done
	relayedRows atomic.Int64

	mu       sync.Mutex
	status   Status
	site     site
	columns  []types.Field
	zone     *time.Location
	hasTyped bool
	ended    bool      // no more work will be done
	shielded bool      // a change is being made for good, so it is too late to cancel
	seen     time.Time // when the client last asked, if the state was not Running then
	log      []string
	logRead  int
}

// maxLogLines bounds an operation's log.
const maxLogLines = 1000

func (s *Session) start(req Request, work func(*run) error) (*Operation, error) {
	e, sc := s.engine, s.current()
	for key, value := range req.Overlay {
		var err error
		if sc.settings, err = e.set(sc.settings, key, value); err != nil {
			return nil, err
		}
	}
	ctx, stop := context.WithCancel(context.Background())
	op := &Operation{
		ID: e.numbers.Add(1), Session: s, sql: shortSQL(req.SQL),
		engine: e, job: s.newJob(sc.settings), stop: stop,
		settled: make(chan struct{}), typed: make(chan struct{}),
		results: newResults(sc.settings.Size(conf.ResultBuffer), e.config.Memory, e.newSpool()),
		status:  Status{State: Running, Started: time.Now(), Modified: -1},
	}
	if err := e.admit(op); err != nil {
		stop()
		op.job.Close()
		return nil, err
	}
	if op.job.Misplaced != nil {
		op.logf("WARNING: %v", op.job.Misplaced)
	}
	e.activity.begin(op)
	r := &run{session: s, scope: sc, op: op, ctx: ctx}
	timeout := shortest(shortest(req.Timeout, sc.settings.Duration(conf.QueryTimeout)), op.job.TimeLimit)
	if req.Launch == nil {
		go op.perform(r, timeout, work)
	} else {
		req.Launch(func() { op.perform(r, timeout, work) })
	}
	return op, nil
}

// shortest returns the smaller of two limits, where one that is not positive is none.
func shortest(a, b time.Duration) time.Duration {
	if a > 0 && b > 0 {
		return min(a, b)
	}
	return max(a, b)
}

func (op *Operation) perform(r *run, timeout time.Duration, work func(*run) error) {
	growStack(0)
	defer op.engine.running.Done()
	defer op.stop()
	if timeout > 0 {
		defer time.AfterFunc(timeout, func() { op.interrupt(TimedOut) }).Stop()
	}
	leave := op.engine.journal.Enter()
	err := op.job.Run(r.ctx, func(t *pool.Task) (err error) {
		r.task = t
		if r.env, err = r.newEnv(); err != nil {
			return err
		}
		return work(r)
	})
	leave()
	op.job.Close()
	failure := op.engine.failure(err, r.sql)
	r.audit(failure)
	op.end(failure)
	op.engine.activity.end(op)
}

// growStack makes a new goroutine's stack as large as most statements need, while it holds no frames that must be moved.
//
//go:noinline
func growStack(i int) byte {
	var frame [10 << 10]byte
	return frame[i]
}

// failure gives err the class and text that the client sees.
func (e *Engine) failure(err error, sql string) *Failure {
	if err == nil {
		return nil
	}
	if memory, ok := errors.AsType[*pool.MemoryError](err); ok {
		err = sqlerr.UnableToAcquireMemory.Errorf("Out of memory: %w. Raise that limit, or make the query smaller.", memory)
	} else if full, ok := errors.AsType[*pool.AdmissionError](err); ok {
		err = sqlerr.SchedulerPoolFull.Errorf("The server is busy: %w. Try again later.", full)
	} else if fault, ok := errors.AsType[*pool.PanicError](err); ok {
		e.config.Log.Error("a statement met a fault of the program", "fault", fault.Message, "stack", string(fault.Stack))
		err = sqlerr.InternalError.Errorf("Skep has a bug: %s. The server's log has the details.", fault.Message)
	}
	if classed, ok := errors.AsType[*sqlerr.Error](err); ok {
		return &Failure{Message: conf.RedactURLs(classed.Render(sql)), cause: err}
	}
	return &Failure{Message: conf.RedactURLs(err.Error()), cause: err}
}

// become changes the state. The caller holds op.mu.
func (op *Operation) become(state State) {
	if op.status.State == Running {
		close(op.settled)
	}
	op.status.State = state
	op.markTyped()
}

func (op *Operation) markTyped() {
	if !op.hasTyped {
		op.hasTyped = true
		close(op.typed)
	}
}

func (op *Operation) end(failure *Failure) {
	op.mu.Lock()
	defer op.mu.Unlock()
	if op.ended {
		return
	}
	op.ended, op.status.Ended = true, time.Now()
	if failure != nil {
		op.status.Err = failure
		op.become(Failed)
		op.results.fail(failure)
		op.appendLog("Failed: " + failure.Message)
		return
	}
	rows := op.results.finish()
	op.become(Finished)
	op.appendLog(fmt.Sprintf("Finished in %v with %d rows, using %v of worker time",
		op.status.Ended.Sub(op.status.Started).Round(time.Microsecond), rows, op.job.Used().Round(time.Microsecond)))
}

// stream lets the client start to fetch, since the work cannot go on until it does.
func (op *Operation) stream() {
	op.mu.Lock()
	defer op.mu.Unlock()
	if op.status.State == Running {
		op.become(Finished)
		op.appendLog("Streaming: the query goes on as its rows are fetched")
	}
}

func (op *Operation) interrupt(state State) {
	op.mu.Lock()
	defer op.mu.Unlock()
	// A timeout does not count the time that the client takes to fetch.
	if op.ended || op.shielded || state == TimedOut && op.status.State != Running {
		return
	}
	op.ended, op.status.Ended = true, time.Now()
	op.become(state)
	op.results.fail(op.status.Failure())
	op.appendLog("Stopped: " + string(state))
	op.stop()
}

// shield makes later cancels too late, or lets them through again. It fails if one has already come.
func (op *Operation) shield(on bool) error {
	op.mu.Lock()
	defer op.mu.Unlock()
	if op.ended {
		return context.Canceled
	}
	op.shielded = on
	return nil
}

func (op *Operation) isShielded() bool {
	op.mu.Lock()
	defer op.mu.Unlock()
	return op.shielded
}

// Cancel stops the work, if there is any left.
func (op *Operation) Cancel() { op.interrupt(Canceled) }

// Close stops the work and frees the result.
func (op *Operation) Close() {
	op.Cancel()
	op.stop()
	op.results.fail(errors.New("the operation is closed"))
	op.engine.dismiss(op)
}

// Settled is closed once the state is no longer Running.
func (op *Operation) Settled() <-chan struct{} { return op.settled }

// Status returns the status now.
func (op *Operation) Status() Status {
	op.mu.Lock()
	defer op.mu.Unlock()
	if op.status.State != Running {
		op.seen = time.Now()
	}
	return op.status
}

// peek is Status for anyone but the client.
func (op *Operation) peek() Status {
	op.mu.Lock()
	defer op.mu.Unlock()
	return op.status
}

// Wait returns the status once it is not Running, or when ctx ends.
func (op *Operation) Wait(ctx context.Context) Status {
	select {
	case <-op.settled:
	case <-ctx.Done():
	}
	return op.Status()
}

// lastCalls is how long a client that has all rows gets to fetch the end and close.
const lastCalls = time.Second

// awaited reports whether a client has yet to learn the outcome, or to fetch rows.
func (op *Operation) awaited() bool {
	op.mu.Lock()
	defer op.mu.Unlock()
	return op.seen.IsZero() || time.Since(op.seen) < lastCalls || op.results.unread()
}

// commandColumns is the shape of a statement without a result.
var commandColumns = []types.Field{{Name: "Result", Type: types.String}}

func (op *Operation) setColumns(columns []types.Field, zone *time.Location) {
	op.mu.Lock()
	defer op.mu.Unlock()
	op.columns, op.zone = columns, zone
	op.markTyped()
}

func (op *Operation) addModified(rows int64) {
	op.mu.Lock()
	defer op.mu.Unlock()
	op.status.Modified = max(op.status.Modified, 0) + rows
}

// Columns waits until the statement is analysed, and returns its result's columns.
func (op *Operation) Columns(ctx context.Context) ([]types.Field, error) {
	select {
	case <-op.typed:
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	op.mu.Lock()
	defer op.mu.Unlock()
	if len(op.columns) > 0 {
		return op.columns, nil
	}
	if op.status.State == Running || op.status.State == Finished {
		return commandColumns, nil
	}
	return nil, op.status.Failure()
}

func (op *Operation) logf(format string, args ...any) {
	op.mu.Lock()
	defer op.mu.Unlock()
	op.appendLog(fmt.Sprintf(format, args...))
}

func (op *Operation) appendLog(line string) {
	if len(op.log) < maxLogLines {
		op.log = append(op.log, line)
	}
}

// ReadLog returns up to limit lines that have not been read, or from the first if rewind is set.
func (op *Operation) ReadLog(rewind bool, limit int64) []string {
	op.mu.Lock()
	defer op.mu.Unlock()
	if rewind {
		op.logRead = 0
	}
	lines := op.log[op.logRead:]
	lines = lines[:max(0, min(limit, int64(len(lines))))]
	op.logRead += len(lines)
	return lines
}
