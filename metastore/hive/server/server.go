// Package server offers a store to Spark and other engines over the Hive metastore's Thrift protocol.
// It knows no users, so grants do not hold on it.
package server

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"strings"
	"sync"
	"time"

	"github.com/apache/thrift/lib/go/thrift"
	"github.com/beltran/gohive/gohivemeta/fb303"
	hms "github.com/beltran/gohive/hive_metastore"

	"skep/metastore"
	"skep/metastore/hive/wire"
	"skep/storage"
)

const (
	maxRequest     = 32 << 20
	maxConnections = 1000
	// transferTime is for a request that has begun to arrive, and for its answer.
	transferTime = 10 * time.Minute
)

// built are the calls that handler has.
const built = `getStatus set_ugi flushCache get_config_value
	get_database get_database_req get_databases get_all_databases create_database alter_database drop_database
	get_table get_table_req get_tables get_all_tables get_tables_by_type get_table_meta get_table_objects_by_name get_table_objects_by_name_req
	create_table create_table_with_environment_context create_table_req drop_table drop_table_with_environment_context
	alter_table alter_table_with_environment_context alter_table_with_cascade alter_table_req
	get_partition get_partition_with_auth get_partition_by_name get_partitions get_partitions_with_auth get_partitions_ps get_partitions_ps_with_auth
	get_partition_names get_partition_names_ps get_partitions_by_names get_partitions_by_filter get_num_partitions_by_filter
	partition_name_has_valid_characters add_partition add_partition_with_environment_context add_partitions add_partitions_req
	alter_partition alter_partition_with_environment_context alter_partitions alter_partitions_with_environment_context rename_partition
	drop_partition drop_partition_with_environment_context drop_partitions_req
	get_function get_functions get_all_functions create_function alter_function drop_function
	lock check_lock unlock heartbeat show_locks`

// Config is what a Server is made of.
type Config struct {
	Store     *metastore.Store
	Warehouse string
	// CheckFolder fails if a folder must not be made, moved or deleted.
	CheckFolder func(storage.Location) error
	Log         *slog.Logger
}

// handler has the calls that are built. The others never reach its nil interface.
type handler struct {
	hms.ThriftHiveMetastore
	Config
	locks locks
}

// Server serves one listener.
type Server struct {
	calls    map[string]thrift.TProcessorFunction
	log      *slog.Logger
	listener net.Listener
	running  sync.WaitGroup

	mu          sync.Mutex
	connections map[net.Conn]bool // nil once closed
}

// Serve answers on a listener until Close.
func Serve(listener net.Listener, config Config) *Server {
	s := &Server{calls: map[string]thrift.TProcessorFunction{}, log: config.Log, listener: listener, connections: map[net.Conn]bool{}}
	all := hms.NewThriftHiveMetastoreProcessor(&handler{Config: config}).ProcessorMap()
	for name := range strings.FieldsSeq(built) {
		s.calls[name] = all[name]
	}
	s.running.Go(s.accept)
	return s
}

// Close ends all connections, and waits for the calls that have begun.
func (s *Server) Close() {
	s.listener.Close()
	s.mu.Lock()
	for conn := range s.connections {
		conn.Close()
	}
	s.connections = nil
	s.mu.Unlock()
	s.running.Wait()
}

func (s *Server) accept() {
	for {
		conn, err := s.listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		} else if err != nil {
			s.log.Warn("the metastore's port cannot take a connection", "error", err)
			time.Sleep(time.Second)
			continue
		}
		s.mu.Lock()
		if s.connections == nil || len(s.connections) >= maxConnections {
			conn.Close()
		} else {
			s.connections[conn] = true
			s.running.Go(func() { s.converse(conn) })
		}
		s.mu.Unlock()
	}
}

func (s *Server) converse(conn net.Conn) {
	defer func() {
		conn.Close()
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.connections, conn)
	}()
	protocol := wire.New(conn, maxRequest)
	var err error
	for err == nil {
		err = protocol.Explain(s.answer(conn, protocol))
	}
	if !errors.Is(err, io.EOF) && !errors.Is(err, net.ErrClosed) {
		s.log.Warn("ended a connection to the metastore's port", "client", conn.RemoteAddr().String(), "error", err)
	}
}

// answer serves one call, and fails if the connection cannot go on.
func (s *Server) answer(conn net.Conn, protocol *wire.Protocol) (err error) {
	ctx := context.Background()
	_ = conn.SetDeadline(time.Time{}) // of a closed socket, the read says more
	name, _, number, err := protocol.ReadMessageBegin(ctx)
	if err != nil {
		return err
	}
	_ = conn.SetDeadline(time.Now().Add(transferTime))
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%s failed: %v", name, cause)
			_ = refuse(ctx, protocol, name, number, thrift.NewTApplicationException(thrift.INTERNAL_ERROR, err.Error()))
		}
	}()
	if call := s.calls[name]; call != nil {
		if ok, err := call.Process(ctx, number, protocol, protocol); !ok {
			return err
		}
		return nil
	}
	if err := protocol.Skip(ctx, thrift.STRUCT); err != nil || name == "shutdown" { // a client's goodbye, which takes no answer
		return err
	}
	// Hive's clients know an old metastore by these words.
	return refuse(ctx, protocol, name, number, thrift.NewTApplicationException(thrift.UNKNOWN_METHOD, fmt.Sprintf("Invalid method name: '%.100s'", name)))
}

func refuse(ctx context.Context, protocol thrift.TProtocol, name string, number int32, cause thrift.TApplicationException) error {
	return errors.Join(protocol.WriteMessageBegin(ctx, name, thrift.EXCEPTION, number), cause.Write(ctx, protocol), protocol.Flush(ctx))
}

func (h *handler) GetStatus(context.Context) (fb303.FbStatus, error) {
	return fb303.FbStatus_ALIVE, nil
}

func (h *handler) SetUgi(_ context.Context, user string, groups []string) ([]string, error) {
	return append(groups, user), nil
}

// FlushCache has nothing to do, since every call reads the store.
func (h *handler) FlushCache(context.Context) error { return nil }

// GetConfigValue knows none of Hive's settings.
func (h *handler) GetConfigValue(_ context.Context, _, otherwise string) (string, error) {
	return otherwise, nil
}
