package session

import (
	"skep/metastore"
	"skep/sql/sqlerr"
	"skep/storage"
)

// checkReadable refuses, by name, what another engine defined and Skep cannot read.
func checkReadable(t *metastore.Table) error {
	if t.Unreadable != "" {
		return sqlerr.Unsupported("the rows of %s: %s", quoted(t), t.Unreadable)
	} else if t.Hive != nil && t.View == nil && t.Serde == "" && !isFormat(t.Provider) {
		return sqlerr.Unsupported("the rows of %s: its data source is %s", quoted(t), t.Provider)
	}
	return nil
}

// readableLocation is partitionLocation for a statement that reads or writes the partition's files.
func readableLocation(root storage.Location, p metastore.Partition) (storage.Location, error) {
	if p.Hive != nil && p.Hive.Format != nil {
		return root, sqlerr.Unsupported("the partition %s of %s, whose serde (%s, from %s) or its properties are not its table's",
			p.Name, root, p.Hive.Format.Serde, p.Hive.Format.Input)
	}
	return partitionLocation(root, p)
}

// CheckFolder fails if a folder must not be made, moved or deleted for another engine.
func (e *Engine) CheckFolder(at storage.Location) error {
	_, err := e.private.check(at, true)
	return err
}
