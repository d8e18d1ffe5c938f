package server

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	hms "github.com/beltran/gohive/hive_metastore"
)

const (
	lockLife = 5 * time.Minute // without a sign of its holder
	maxLocks = 10000
)

// locks queue the commits to Iceberg tables. They hold on this server alone; checkUnmodified holds across all.
type locks struct {
	mu    sync.Mutex
	last  int64
	queue []*hms.ShowLocksResponseElement // oldest first
}

// use runs work on the locks that have not expired, each in its present state.
func (l *locks) use(work func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.queue = slices.DeleteFunc(l.queue, func(e *hms.ShowLocksResponseElement) bool {
		return time.Since(time.UnixMilli(e.Lastheartbeat)) > lockLife
	})
	held := map[[2]string]bool{}
	for _, e := range l.queue {
		if key := [2]string{e.Dbname, *e.Tablename}; !held[key] {
			held[key], e.State = true, hms.LockState_ACQUIRED
		}
	}
	work()
}

func (h *handler) Lock(ctx context.Context, request *hms.LockRequest) (*hms.LockResponse, error) {
	if len(request.Component) != 1 || request.GetTxnid() != 0 || request.Component[0].Level != hms.LockLevel_TABLE || request.Component[0].Type != hms.LockType_EXCLUSIVE {
		return nil, errors.New("Skep's metastore has only the exclusive lock of one table, outside a transaction")
	}
	l, c, id := &h.locks, request.Component[0], int64(0)
	l.use(func() {
		if len(l.queue) < maxLocks {
			l.last = max(l.last+1, time.Now().UnixMicro()) // not one from before a restart
			id, l.queue = l.last, append(l.queue, &hms.ShowLocksResponseElement{
				Lockid: l.last, Dbname: databaseName(c.Dbname), Tablename: new(strings.ToLower(c.GetTablename())), State: hms.LockState_WAITING, Type: c.Type,
				Lastheartbeat: time.Now().UnixMilli(), User: request.User, Hostname: request.Hostname, AgentInfo: &request.AgentInfo,
			})
		}
	})
	if id == 0 {
		return nil, fmt.Errorf("there are %d locks already", maxLocks)
	}
	return h.CheckLock(ctx, &hms.CheckLockRequest{Lockid: id})
}

func (h *handler) CheckLock(_ context.Context, request *hms.CheckLockRequest) (answer *hms.LockResponse, _ error) {
	h.locks.use(func() {
		for _, e := range h.locks.queue {
			if e.Lockid == request.Lockid {
				e.Lastheartbeat, answer = time.Now().UnixMilli(), &hms.LockResponse{Lockid: e.Lockid, State: e.State}
			}
		}
	})
	if answer == nil {
		return nil, &hms.NoSuchLockException{Message: fmt.Sprint("There is no lock ", request.Lockid)}
	}
	return answer, nil
}

func (h *handler) Heartbeat(ctx context.Context, request *hms.HeartbeatRequest) error {
	_, err := h.CheckLock(ctx, &hms.CheckLockRequest{Lockid: request.GetLockid()})
	return err
}

func (h *handler) Unlock(_ context.Context, request *hms.UnlockRequest) error {
	h.locks.use(func() {
		h.locks.queue = slices.DeleteFunc(h.locks.queue, func(e *hms.ShowLocksResponseElement) bool { return e.Lockid == request.Lockid })
	})
	return nil
}

func (h *handler) ShowLocks(_ context.Context, request *hms.ShowLocksRequest) (*hms.ShowLocksResponse, error) {
	answer := &hms.ShowLocksResponse{}
	h.locks.use(func() {
		for _, e := range h.locks.queue {
			if (request.Dbname == nil || databaseName(*request.Dbname) == e.Dbname) && (request.Tablename == nil || strings.EqualFold(*request.Tablename, *e.Tablename)) {
				answer.Locks = append(answer.Locks, new(*e))
			}
		}
	})
	return answer, nil
}
