package hive

import (
	"context"
	"fmt"
	"os"
	"time"

	hms "github.com/beltran/gohive/hive_metastore"
	"github.com/google/uuid"
)

const (
	// lockPatience is short of the five minutes after which Hive takes a lock from a silent holder.
	lockPatience = time.Minute
	lockPause    = 50 * time.Millisecond
)

// locked runs work under Hive's exclusive lock on a table.
func (c *Client) locked(ctx context.Context, database, name string, work func() error) error {
	lock, err := c.requestLock(ctx, database, name)
	if err != nil {
		return fmt.Errorf("locking %s.%s: %w", database, name, err)
	}
	id := lock.Lockid
	defer func() {
		// Repeating this is harmless, and Hive ends a lock that it cannot be told of.
		_ = c.reach(context.WithoutCancel(ctx), func(ctx context.Context, hive api) error { return hive.Unlock(ctx, &hms.UnlockRequest{Lockid: id}) }, nil)
	}()
	for deadline, pause := time.Now().Add(lockPatience), lockPause; lock.State != hms.LockState_ACQUIRED; pause = min(2*pause, time.Second) {
		if lock.State != hms.LockState_WAITING || time.Now().After(deadline) {
			return fmt.Errorf("another client holds the Hive metastore's lock on %s.%s; nothing was changed", database, name)
		}
		time.Sleep(pause)
		if err := c.reach(ctx, func(ctx context.Context, hive api) (err error) {
			lock, err = hive.CheckLock(ctx, &hms.CheckLockRequest{Lockid: id})
			return err
		}, nil); err != nil {
			return err
		}
	}
	return work()
}

func (c *Client) requestLock(ctx context.Context, database, name string) (lock *hms.LockResponse, err error) {
	component, request := hms.NewLockComponent(), hms.NewLockRequest()
	component.Type, component.Level, component.Dbname, component.Tablename = hms.LockType_EXCLUSIVE, hms.LockLevel_TABLE, database, &name
	request.Component, request.User, request.AgentInfo = []*hms.LockComponent{component}, c.user, "Skep-"+uuid.NewString()
	request.Hostname, _ = os.Hostname()
	err = c.change(ctx, func(ctx context.Context, hive api) (err error) {
		lock, err = hive.Lock(ctx, request)
		return err
	}, func() bool {
		all, _ := read(ctx, c, func(ctx context.Context, hive api) (*hms.ShowLocksResponse, error) {
			return hive.ShowLocks(ctx, &hms.ShowLocksRequest{Dbname: &database, Tablename: &name})
		})
		for i := 0; all != nil && i < len(all.Locks); i++ {
			if found := all.Locks[i]; found.GetAgentInfo() == request.AgentInfo {
				lock = &hms.LockResponse{Lockid: found.Lockid, State: found.State}
			}
		}
		return lock != nil
	})
	return lock, err
}
