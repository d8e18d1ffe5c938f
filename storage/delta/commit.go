package delta

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"skep/sql/sqlerr"
	"skep/sql/types"
	"skep/storage"
	"skep/storage/lake"
)

// addOf describes a file that was just written.
func (t *transaction) addOf(ctx context.Context, w *storage.Written) (*add, error) {
	name := w.Place()
	file, err := stat(ctx, t.base.log.root.Join(name))
	if err != nil {
		return nil, err
	}
	file.Modified = file.Modified.Truncate(time.Millisecond) // as a scan will see it, so that the footer is read once
	stats, err := t.statsOf(ctx, file, w.Rows)
	a := &add{Path: escape(name), PartitionValues: map[string]*string{}, Size: file.Size, ModificationTime: file.Modified.UnixMilli(), Stats: &stats}
	keys := storage.ParsePartitionName(w.Partition)
	for k, column := range t.partition {
		value := &keys[k].Value
		if *value == "" {
			value = nil
		} else if t.columns[column].Type.Kind == types.KindTimestamp {
			value = new(strings.Replace(*value, " ", "T", 1) + "Z") // without a zone, each reader takes its own
		}
		a.PartitionValues[t.physical(column)] = value
	}
	return a, err
}

// actionsOf returns all of a commit but its commitInfo.
func (t *transaction) actionsOf(ctx context.Context, change lake.Change, removed []*add) (actions []action, err error) {
	if !reflect.DeepEqual(t.protocol, t.base.protocol) {
		actions = append(actions, action{Protocol: &t.protocol})
	}
	if !reflect.DeepEqual(t.metadata, t.base.metadata) {
		actions = append(actions, action{Metadata: &t.metadata})
	}
	dataChange, now := t.intent != lake.Rearrange, time.Now().UnixMilli()
	for _, a := range removed {
		actions = append(actions, action{Remove: &remove{
			Path: a.Path, DeletionTimestamp: &now, DataChange: dataChange, Extended: new(true), PartitionValues: a.PartitionValues, Size: &a.Size,
			DeletionVector: a.DeletionVector,
		}})
	}
	added := slices.Clone(t.restored)
	for _, w := range change.Added {
		a, err := t.addOf(ctx, w)
		if err != nil {
			return nil, err
		}
		added = append(added, a)
	}
	for _, a := range added {
		copied := *a
		copied.DataChange, actions = dataChange, append(actions, action{Add: &copied})
	}
	return actions, nil
}

func quoteAll(texts map[string]string) map[string]json.RawMessage {
	raw := map[string]json.RawMessage{}
	for key, text := range texts {
		raw[key] = quote(text)
	}
	return raw
}

func (t *transaction) Commit(ctx context.Context, change lake.Change) (int64, error) {
	removed := slices.Clone(t.dropped)
	for _, f := range change.Removed {
		removed = append(removed, f.Record.(record).add)
	}
	actions, err := t.actionsOf(ctx, change, removed)
	if err != nil {
		return 0, err
	}
	info := commitInfo{
		UserName: change.User, Operation: change.Operation, Parameters: quoteAll(change.Parameters), Metrics: quoteAll(change.Metrics),
		IsolationLevel: "WriteSerializable", EngineInfo: "Skep", TxnID: uuid.NewString(),
		IsBlindAppend: new(change.Read == nil && len(removed) == 0 && len(t.restored) == 0),
	}
	// A new definition must hold for every row, whenever it was added.
	if strings.EqualFold(t.base.metadata.Configuration[isolationLevel], "Serializable") || t.shape != t.base.shape {
		info.IsolationLevel = "Serializable"
	}
	if t.base.version != lake.Absent {
		info.ReadVersion = &t.base.version
	}
	for t.committed = t.base.version + 1; ; t.committed++ {
		text, err := t.encode(ctx, info, actions)
		if err != nil {
			return 0, err
		}
		at := t.base.log.commit(t.committed)
		if err := at.FS.PutIfAbsent(ctx, at.Path, text); err == nil {
			return t.committed, nil
		} else if !errors.Is(err, fs.ErrExist) {
			return 0, fmt.Errorf("writing %s: %w; %w", at, err, lake.ErrUncertain)
		}
		winner, err := t.base.log.summarize(ctx, t.committed)
		if err != nil {
			return 0, fmt.Errorf("%w; %w", err, lake.ErrUncertain)
		} else if winner.info.TxnID == info.TxnID { // a retry of the request met its first attempt
			return t.committed, nil
		}
		if err := t.checkConflict(winner, change, removed, info); err != nil {
			return 0, err
		}
	}
}

func (t *transaction) encode(ctx context.Context, info commitInfo, actions []action) (_ []byte, err error) {
	if info.Timestamp = time.Now().UnixMilli(); t.flag(commitTimestamps) {
		previous, err := t.base.log.summarize(ctx, t.committed-1)
		if err != nil {
			return nil, err
		} else if before := previous.info.InCommitTimestamp; before != nil {
			info.Timestamp = max(info.Timestamp, *before+1)
		}
		info.InCommitTimestamp = &info.Timestamp
	}
	var first action
	first.CommitInfo, err = json.Marshal(info)
	var text bytes.Buffer
	lines := json.NewEncoder(&text)
	for _, a := range append([]action{first}, actions...) {
		err = errors.Join(err, lines.Encode(a))
	}
	return text.Bytes(), err
}

// summary is what one commit did.
type summary struct {
	info              commitInfo
	protocol, defines bool
	added             []*add // that change data
	removed           []*remove
}

func (l log) summarize(ctx context.Context, version int64) (s summary, err error) {
	err = readActions(ctx, l.commit(version), func(a *action) error {
		switch {
		case a.CommitInfo != nil:
			_ = json.Unmarshal(a.CommitInfo, &s.info) // it is free-form, and what does not fit stays zero
		case a.Add != nil && a.Add.DataChange:
			s.added = append(s.added, a.Add)
		case a.Remove != nil:
			s.removed = append(s.removed, a.Remove)
		}
		s.protocol, s.defines = s.protocol || a.Protocol != nil, s.defines || a.Metadata != nil
		return nil
	})
	return s, err
}

// checkConflict fails unless the transaction may follow a commit that it did not see.
func (t *transaction) checkConflict(winner summary, change lake.Change, removed []*add, info commitInfo) error {
	conflict := func(class sqlerr.Class, what string) error {
		return class.Errorf("While this statement ran, version %d (%s) %s. Nothing was changed; run it again.", t.committed, winner.info.Operation, what)
	}
	if winner.protocol {
		return conflict(sqlerr.DeltaProtocolChanged, "created the table or changed its protocol")
	} else if winner.defines {
		return conflict(sqlerr.DeltaMetadataChanged, "changed the table's definition")
	}
	ours := map[string]bool{}
	for _, a := range removed {
		ours[a.key().path] = true
	}
	var lost []*add
	for _, r := range winner.removed {
		if ours[r.key().path] {
			return conflict(sqlerr.DeltaConcurrentDeleteDelete, "replaced a file that it also replaces")
		}
		// Rows that only moved are still there, and those of a later file may be ones that moved.
		if a := t.base.state.adds[r.key()]; r.DataChange && a != nil {
			lost = append(lost, a)
		} else if r.DataChange && r.PartitionValues != nil {
			lost = append(lost, &add{Path: r.Path, PartitionValues: r.PartitionValues})
		} else if r.DataChange && change.Read != nil {
			return conflict(sqlerr.DeltaConcurrentDeleteRead, "removed rows that it may have read")
		}
	}
	if blind := winner.info.IsBlindAppend; blind != nil && *blind && info.IsolationLevel != "Serializable" {
		winner.added = nil // as if it came afterwards
	}
	if read, err := t.reads(change, winner.added); err != nil || read {
		return errors.Join(err, conflict(sqlerr.DeltaConcurrentAppend, "added rows that it would have read"))
	}
	if read, err := t.reads(change, lost); err != nil || read {
		return errors.Join(err, conflict(sqlerr.DeltaConcurrentDeleteRead, "removed rows that it may have read"))
	}
	return nil
}

func (t *transaction) reads(change lake.Change, files []*add) (bool, error) {
	if change.Read == nil || len(files) == 0 {
		return false, nil
	}
	found, err := t.base.discover(files)
	if err != nil {
		return false, err
	}
	return change.Read(found)
}

func (t *transaction) Tidy(ctx context.Context) error {
	// A checkpoint in another form is left to the writers that make it.
	other := t.flag("delta.checkpoint.writeStatsAsStruct") || strings.EqualFold(t.metadata.Configuration["delta.checkpoint.writeStatsAsJson"], "false")
	if other || t.committed == 0 || t.committed%max(t.number(checkpointInterval, 10), 1) != 0 {
		return nil
	}
	found, err := t.base.log.list(ctx)
	if err != nil {
		return err
	}
	now, err := t.base.log.load(ctx, found, t.base, t.committed)
	if err != nil {
		return err
	}
	return now.writeCheckpoint(ctx)
}
