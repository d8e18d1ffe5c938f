// Package clustertest serves Spark Connect's protocol on loopback, with a second engine in Spark's place.
package clustertest

import (
	"cmp"
	"context"
	"errors"
	"net"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/google/uuid"
	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"skep/conf"
	"skep/session"
	"skep/session/cluster/wire"
	"skep/sql/sqlerr"
	"skep/sql/types"
)

// responsesPerStream is small, so that clients must reattach, as they must on Spark after two minutes.
const responsesPerStream = 5

// Server is a Connect server. Set its fields before Serve.
type Server struct {
	Engine *session.Engine
	Token  string
	// Rewrite, if set, stands in for what only the JVM can do.
	Rewrite func(sql string) string
	// Cut, if set, says whether to break a statement's stream in place of its nth response.
	Cut func(sql string, n int) bool

	grpc     *grpc.Server
	mu       sync.Mutex
	sessions map[string]*held
	calls    []string
}

type held struct {
	*session.Session
	id         string
	statements map[string]*statement
}

type statement struct {
	*session.Operation
	sql       string
	columns   []types.Field
	responses []wire.Message
	rows      int64
}

// Serve listens until Stop, and returns the address.
func (s *Server) Serve(address string) (string, error) {
	listener, err := new(net.ListenConfig).Listen(context.Background(), "tcp", address)
	if err != nil {
		return "", err
	}
	s.sessions, s.grpc = map[string]*held{}, grpc.NewServer(grpc.UnknownServiceHandler(s.handle), grpc.WaitForHandlers(true))
	go func(server *grpc.Server) { _ = server.Serve(listener) }(s.grpc)
	return listener.Addr().String(), nil
}

// Stop drops the connections and forgets the sessions.
func (s *Server) Stop() {
	s.grpc.Stop()
	for _, h := range s.sessions {
		h.Close()
	}
}

// Count returns how many calls had a name, or statements a text, that starts with prefix.
func (s *Server) Count(prefix string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(slices.DeleteFunc(slices.Clone(s.calls), func(call string) bool { return !strings.HasPrefix(call, prefix) }))
}

// Sessions returns how many are open.
func (s *Server) Sessions() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.sessions)
}

func (s *Server) handle(_ any, stream grpc.ServerStream) error {
	ctx := stream.Context()
	if s.Token != "" && !slices.Contains(metadata.ValueFromIncomingContext(ctx, "authorization"), "Bearer "+s.Token) {
		return status.Error(codes.Unauthenticated, "Invalid authentication token")
	}
	full, _ := grpc.MethodFromServerStream(stream)
	method := strings.TrimPrefix(full, wire.Service)
	request := wire.New(method + "Request")
	if err := stream.RecvMsg(request.Proto()); err != nil {
		return err
	}
	h, st, err := s.find(method, request)
	if err != nil {
		return asStatus(err)
	} else if method == "ExecutePlan" || method == "ReattachExecute" {
		return asStatus(s.send(stream, h, st, request, method))
	}
	response := wire.New(method + "Response")
	wire.Set(response, "server_side_session_id", h.id)
	switch method {
	case "Config":
		err = s.configure(h, request, response)
	case "AnalyzePlan":
		err = s.analyze(ctx, h, wire.Get[string](request, "schema.plan.root.sql.query"), response)
	case "Interrupt":
		st.Cancel()
	case "ReleaseExecute":
		st.Close()
	case "ReleaseSession":
		h.Close()
	}
	if err != nil {
		return asStatus(err)
	}
	return stream.SendMsg(response.Proto())
}

var invalidHandle = sqlerr.Class{Name: "INVALID_HANDLE", State: "HY000"}

// find returns a request's session and statement, and starts those that are new.
func (s *Server) find(method string, request wire.Message) (h *held, st *statement, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.calls = append(s.calls, method)
	id := wire.Get[string](request, "session_id")
	if h = s.sessions[id]; h == nil {
		h = &held{s.Engine.Open("spark"), uuid.NewString(), map[string]*statement{}}
		s.sessions[id] = h
	}
	if method == "ReleaseSession" {
		delete(s.sessions, id)
		return h, nil, nil
	} else if seen := wire.Get[string](request, "client_observed_server_side_session_id"); seen != "" && seen != h.id {
		return nil, nil, invalidHandle.Sub("SESSION_CHANGED").Errorf("The server has restarted.")
	} else if method == "Config" || method == "AnalyzePlan" {
		return h, nil, nil
	}
	operation := wire.Get[string](request, "operation_id")
	if method == "ExecutePlan" {
		st = &statement{sql: wire.Get[string](request, "plan.root.sql.query")}
		s.calls = append(s.calls, st.sql)
		st.Operation, err = s.execute(h, st.sql)
		h.statements[operation] = st
	} else if st = h.statements[operation]; st == nil {
		err = invalidHandle.Sub("OPERATION_NOT_FOUND").Errorf("There is no such operation.")
	}
	return h, st, err
}

func (s *Server) execute(h *held, sql string) (*session.Operation, error) {
	if s.Rewrite != nil {
		sql = s.Rewrite(sql)
	}
	return h.Execute(session.Request{SQL: sql, Overlay: map[string]string{conf.QuoteCollated: "false"}})
}

func (s *Server) configure(h *held, request, response wire.Message) error {
	for pair := range request.List("operation.set.pairs") {
		key := wire.Get[string](pair, "key")
		s.mu.Lock()
		s.calls = append(s.calls, "set "+key)
		s.mu.Unlock()
		if err := h.Set(key, wire.Get[string](pair, "value")); err != nil && wire.Get[bool](request, "operation.set.silent") {
			response.AddText("warnings", err.Error())
		} else if err != nil {
			return err
		}
	}
	for key := range request.Texts("operation.get_option.keys") {
		if key == conf.CatalogPrefix+OwnCatalog {
			wire.Set(response.Add("pairs"), "value", "org.example.Catalog")
		}
	}
	return nil
}

// OwnCatalog is the name of a catalog that the server claims to have.
const OwnCatalog = "theirs"

func (s *Server) analyze(ctx context.Context, h *held, query string, response wire.Message) error {
	op, err := s.execute(h, query)
	if err != nil {
		return err
	}
	defer op.Close()
	columns, err := op.Columns(ctx)
	describe(response.Make("schema.schema"), types.StructOf(columns...))
	return err
}

func (s *Server) send(stream grpc.ServerStream, h *held, st *statement, request wire.Message, method string) error {
	next := 0
	if method == "ReattachExecute" {
		last, _ := strconv.Atoi(cmp.Or(wire.Get[string](request, "last_response_id"), "-1"))
		next = last + 1
	}
	for n := next; n < next+responsesPerStream; n++ {
		if n == len(st.responses) {
			response, err := st.produce(stream.Context())
			if err != nil {
				return err
			}
			wire.Set(response, "server_side_session_id", h.id)
			wire.Set(response, "response_id", strconv.Itoa(n))
			st.responses = append(st.responses, response)
		}
		if s.Cut != nil && s.Cut(st.sql, n) {
			return status.Error(codes.Unavailable, "the connection was reset")
		}
		if err := stream.SendMsg(st.responses[n].Proto()); err != nil || st.responses[n].Has("result_complete") {
			return err
		}
	}
	return nil
}

// produce returns the schema, then each batch, and then the end.
func (st *statement) produce(ctx context.Context) (response wire.Message, err error) {
	response = wire.New("ExecutePlanResponse")
	if len(st.responses) == 0 {
		if st.columns, err = st.Columns(ctx); len(st.columns) == 1 && st.columns[0].Name == "Result" {
			st.columns = nil
		}
		describe(response.Make("schema"), types.StructOf(st.columns...))
		return response, err
	}
	st.Wait(ctx)
	err = st.Fetch(ctx, session.Next, 5000, func(page *session.Page, _ func() error) error {
		data, rows, err := encode(st.columns, page)
		if rows == 0 {
			response.Make("result_complete")
			return err
		}
		wire.Set(response, "arrow_batch.data", data)
		wire.Set(response, "arrow_batch.row_count", rows)
		wire.Set(response, "arrow_batch.start_offset", st.rows)
		st.rows += rows
		return err
	})
	return response, err
}

// asStatus gives an error the form that Spark's have.
func asStatus(err error) error {
	classed, ok := errors.AsType[*sqlerr.Error](err)
	if !ok {
		return err
	}
	failed, err := status.New(codes.Internal, classed.Error()+";\n'Project [*]").WithDetails(&errdetails.ErrorInfo{
		Reason: "org.apache.spark.SparkException", Metadata: map[string]string{"errorClass": classed.Class.Name, "sqlState": classed.Class.State},
	})
	return cmp.Or(err, failed.Err())
}
