package hs2

import (
	"fmt"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/beltran/gohive/hiveserver"

	"skep/session"
)

// progressAfter keeps short statements from showing progress.
const progressAfter = time.Second

// progress is what a client has been told of how far a statement is.
type progress struct {
	barWanted, barShown atomic.Bool
	logged              atomic.Int32 // percent
}

// barHeaders are as many as beeline's format has.
var barHeaders = []string{"VERTICES", "MODE", "STATUS", "TOTAL", "COMPLETED", "RUNNING", "PENDING", "FAILED", "KILLED"}

// bar returns what beeline draws, or nil. It gives the last one only once, since the driver asks again for every row.
func (op *openOperation) bar(status session.Status) *hiveserver.TProgressUpdateResp {
	op.barWanted.Store(true)
	state := hiveserver.TJobExecutionStatus_COMPLETE
	if status.State == session.Running && time.Since(status.Started) >= progressAfter {
		state = hiveserver.TJobExecutionStatus_IN_PROGRESS
		op.barShown.Store(true)
	} else if status.State == session.Running || !op.barShown.Swap(false) {
		return nil
	}
	share, label := op.Progress(), string(status.State)
	if status.State == session.Finished && !status.Ended.IsZero() {
		share = 1
	}
	done := int(100 * share)
	return &hiveserver.TProgressUpdateResp{
		HeaderNames: barHeaders, Rows: [][]string{{"Query", "skep", label, "100", strconv.Itoa(done), "0", strconv.Itoa(100 - done), "0", "0"}},
		ProgressedPercentage: share, Status: state, FooterSummary: fmt.Sprint("QUERY ", op.ID), StartTime: status.Started.UnixMilli(),
	}
}

// readLog adds the progress for a client that draws no bar, in Hive's words, which Superset reads.
func (op *openOperation) readLog(rewind bool, limit int64) []string {
	lines := op.ReadLog(rewind, limit)
	if int64(len(lines)) >= limit || op.barWanted.Load() || !op.running() || time.Since(op.Status().Started) < progressAfter {
		return lines
	}
	if percent := int32(100 * op.Progress()); op.logged.Swap(percent) != percent {
		return append(lines[:len(lines):len(lines)], fmt.Sprintf("Stage-1 map = %d%%, reduce = %[1]d%%", percent))
	}
	return lines
}
