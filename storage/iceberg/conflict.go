package iceberg

import (
	"context"
	"slices"
	"strings"

	"github.com/apache/iceberg-go/table"

	"skep/sql/sqlerr"
	"skep/storage/lake"
)

// difference is how the data files of one snapshot differ from another's.
type difference struct {
	added, lost []*Record
	thinned     []*Record // other delete files apply to them
}

func compare(ctx context.Context, from, to *Snapshot) (d difference, err error) {
	before, _, err := from.records(ctx)
	if err != nil {
		return d, err
	}
	after, _, err := to.records(ctx)
	if err != nil {
		return d, err
	}
	fresh := make(map[string]*Record, len(after))
	for _, r := range after {
		fresh[r.uri()] = r
	}
	for _, old := range before {
		if now := fresh[old.uri()]; now == nil {
			d.lost = append(d.lost, old)
		} else if now.DeletionsID() != old.DeletionsID() {
			d.thinned = append(d.thinned, old)
		}
		delete(fresh, old.uri())
	}
	d.added = slices.DeleteFunc(after, func(r *Record) bool { return fresh[r.uri()] == nil })
	return d, nil
}

// onlyRearranged reports whether latest has the rows of the transaction's base, in other files.
func (t *Transaction) onlyRearranged(latest *Snapshot) bool {
	for _, s := range latest.ancestors(latest.Version()) {
		if s.SnapshotID == t.base.Version() {
			return true
		} else if summaryOf(&s).Operation != table.OpReplace {
			break
		}
	}
	return false
}

// checkConflict fails unless the transaction may follow the commits that it did not see.
func (t *Transaction) checkConflict(ctx context.Context, latest *Snapshot, change lake.Change) error {
	conflict := func(subclass, what string) error {
		return sqlerr.IcebergCommitConflict.Sub(subclass).Errorf("While this statement ran, another commit %s. Nothing was changed; run it again.", what)
	}
	if t.base.metadata == nil || latest.metadata == nil || slices.ContainsFunc(t.redefinition(t.base.metadata).requirements, func(r table.Requirement) bool {
		return r.Validate(latest.meta) != nil
	}) || latest.meta.Version() != t.base.meta.Version() {
		return conflict("METADATA_CHANGED", "created the table, or changed its columns, partitioning or format version")
	}
	appends := change.Parameters["mode"] == "Append" // whatever it read, as in Spark
	if latest.Version() == t.base.Version() || appends || change.Read == nil && len(change.Removed) == 0 && t.restored == nil {
		return nil
	} else if t.restored != nil {
		return conflict("SNAPSHOT_CHANGED", "changed the current snapshot")
	}
	d, err := compare(ctx, t.base, latest)
	if err != nil {
		return err
	}
	changed, ours := append(d.lost, d.thinned...), removedURIs(change)
	if slices.ContainsFunc(changed, func(r *Record) bool { return ours[r.uri()] }) {
		return conflict("FILE_REPLACED", "changed a file that it replaces")
	} else if change.Read == nil || t.onlyRearranged(latest) {
		return nil
	}
	if strings.EqualFold(t.properties["write."+strings.ToLower(change.Operation)+".isolation-level"], "snapshot") {
		return nil
	}
	check := func(records []*Record, subclass, what string) error {
		found, err := discover(records)
		if err != nil {
			return err
		} else if read, err := change.Read(found); err != nil || !read {
			return err
		}
		return conflict(subclass, what)
	}
	if err := check(d.added, "ROWS_ADDED", "added rows that it would have read"); err != nil {
		return err
	}
	return check(changed, "ROWS_REMOVED", "removed rows that it may have read")
}

func removedURIs(change lake.Change) map[string]bool {
	uris := make(map[string]bool, len(change.Removed))
	for _, f := range change.Removed {
		uris[f.Record.(*Record).uri()] = true
	}
	return uris
}
