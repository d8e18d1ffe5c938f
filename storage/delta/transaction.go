package delta

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"

	"skep/sql/sqlerr"
	"skep/sql/types"
	"skep/storage"
	"skep/storage/lake"
)

type transaction struct {
	*shape // as it will be
	base   *snapshot
	intent lake.Intent

	restored, dropped []*add
	committed         int64
}

func (s *snapshot) Begin(intent lake.Intent) (lake.Transaction, error) {
	if err := s.protocol.checkWritable(); err != nil {
		return nil, err
	}
	for f := range s.schema.all() {
		for _, key := range []string{"delta.generationExpression", "delta.identity.start", "CURRENT_DEFAULT"} {
			if f.Metadata[key] != nil && intent != lake.Rearrange {
				return nil, sqlerr.Unsupported("writing to a Delta table with a generated, identity or DEFAULT column, such as %s", types.Quote(f.Name))
			}
		}
	}
	if intent >= lake.Remove && s.flag(appendOnly) {
		return nil, sqlerr.DeltaCannotModifyAppendOnly.Errorf("Rows can only be added to this table, since its property %s is true.", appendOnly)
	} else if intent == lake.Rewrite && s.flag(changeFeed) {
		return nil, sqlerr.Unsupported("Delta's change data feed, which a change to single rows must write while %s is true", changeFeed)
	}
	return &transaction{shape: s.shape, base: s, intent: intent}, nil
}

// draft is a copy of a shape's parts, to edit.
type draft struct {
	metadata
	schema dataType
}

// edit changes the metadata, and raises the protocol to what it then needs.
func (t *transaction) edit(change func(*draft) error) error {
	d := &draft{metadata: t.metadata}
	d.PartitionColumns, d.Configuration = append([]string{}, d.PartitionColumns...), map[string]string{}
	maps.Copy(d.Configuration, t.metadata.Configuration)
	if d.Schema != "" {
		if err := json.Unmarshal([]byte(d.Schema), &d.schema); err != nil {
			return err
		}
	}
	if err := change(d); err != nil {
		return err
	}
	needed := d.neededFeatures()
	if err := d.nameColumns(slices.Contains(needed, "columnMapping")); err != nil {
		return err
	}
	schema, err := json.Marshal(d.schema)
	if err != nil {
		return err
	}
	p := t.protocol
	p.Reader, p.Writer, d.Schema = max(p.Reader, 1), max(p.Writer, 2), string(schema)
	for _, name := range needed {
		p = p.with(name)
	}
	next, err := newShape(p, d.metadata)
	if err == nil {
		t.shape = next
	}
	return err
}

func (d *draft) neededFeatures() (names []string) {
	need := func(name string, needed bool) {
		if needed {
			names = append(names, name)
		}
	}
	on := func(key string) bool { return strings.EqualFold(d.Configuration[key], "true") }
	need("appendOnly", on(appendOnly))
	need("changeDataFeed", on(changeFeed))
	need("columnMapping", d.Configuration[mappingMode] != "" && !strings.EqualFold(d.Configuration[mappingMode], "none"))
	for key := range d.Configuration {
		need("checkConstraints", strings.HasPrefix(key, constraintPrefix))
	}
	need("deletionVectors", on("delta.enableDeletionVectors"))
	for f := range d.schema.all() {
		need("invariants", !f.Nullable)
		need("timestampNtz", f.Type.holds("timestamp_ntz"))
		need("variantType", f.Type.holds("variant"))
	}
	return names
}

func (t *dataType) holds(name string) bool {
	return t.name == name || slices.ContainsFunc(t.parts(), func(part *dataType) bool { return part.holds(name) })
}

// nameColumns gives new columns their ids and physical names, or without mapping checks that Parquet can take their own.
func (d *draft) nameColumns(mapped bool) error {
	last, _ := strconv.Atoi(d.Configuration[maxColumnID])
	for f := range d.schema.all() {
		if !mapped && strings.ContainsAny(f.Name, " ,;{}()\n\t=") {
			return sqlerr.DeltaInvalidColumnNames.Errorf(
				"The name %s has one of ' ,;{}()\\n\\t='. Give it an alias, or set the table property %s to name.", types.Quote(f.Name), mappingMode)
		}
		if mapped && f.Metadata[physicalKey] == nil {
			f.note(physicalKey, quote("col-"+uuid.NewString()))
		}
		if mapped && f.Metadata[idKey] == nil {
			last++
			f.note(idKey, strconv.AppendInt(nil, int64(last), 10))
			d.Configuration[maxColumnID] = strconv.Itoa(last)
		}
	}
	return nil
}

func (t *transaction) Define(def lake.Definition) error {
	return t.edit(func(d *draft) (err error) {
		if d.ID == "" {
			d.ID, d.CreatedTime = uuid.NewString(), new(time.Now().UnixMilli())
			d.Format.Provider, d.Format.Options = "parquet", map[string]string{}
		}
		maps.DeleteFunc(d.Configuration, func(key, _ string) bool { return !lasting(key) })
		for key, value := range def.Properties {
			if err := d.setProperty(key, &value); err != nil {
				return err
			}
		}
		d.setComment(def.Comment)
		d.PartitionColumns = []string{}
		for _, i := range def.Partition {
			d.PartitionColumns = append(d.PartitionColumns, def.Columns[i].Name)
		}
		d.schema.Type = "struct"
		if d.schema.Fields, err = fieldsOf(def.Columns); err != nil {
			return err
		}
		for i, f := range d.schema.Fields {
			if indexOf(d.schema.Fields, f.Name) != i {
				return columnExists(f.Name)
			}
		}
		return nil
	})
}

func (d *draft) setComment(comment string) {
	if d.Description = &comment; comment == "" {
		d.Description = nil
	}
}

func (t *transaction) SetComment(comment string) error {
	return t.edit(func(d *draft) error { d.setComment(comment); return nil })
}

func (d *draft) setProperty(key string, value *string) (err error) {
	switch key, err = checkProperty(key, value); {
	case err != nil:
	case key == "delta.minReaderVersion", key == "delta.minWriterVersion": // the protocol follows from the features
	case value == nil:
		delete(d.Configuration, key)
	default:
		d.Configuration[key] = *value
	}
	return err
}

func (t *transaction) SetProperty(key string, value *string) error {
	return t.edit(func(d *draft) error {
		if err := d.setProperty(key, value); err != nil {
			return err
		}
		mode := strings.ToLower(d.Configuration[mappingMode])
		if mode == t.mode || mode == "none" && t.mode == "" {
			return nil
		} else if t.mode != "" || mode != "name" {
			return sqlerr.Unsupported("changing %s other than from none to name", mappingMode)
		}
		for f := range d.schema.all() { // the files stay as they are
			f.note(physicalKey, quote(f.Name))
		}
		return nil
	})
}

func (t *transaction) SetCheck(name, text string) error {
	return t.edit(func(d *draft) error {
		key := constraintPrefix + strings.ToLower(name)
		switch _, exists := d.Configuration[key]; {
		case exists && text != "":
			return sqlerr.DeltaConstraintAlreadyExists.Errorf("The table has a constraint %s already. Drop it first.", types.Quote(name))
		case text != "":
			d.Configuration[key] = text
		case !exists:
			return sqlerr.DeltaConstraintDoesNotExist.Errorf("The table has no constraint %s. SHOW TBLPROPERTIES lists them.", types.Quote(name))
		default:
			delete(d.Configuration, key)
		}
		return nil
	})
}

func (t *transaction) Restore(ctx context.Context, earlier lake.Snapshot) (restored, removed []storage.File, err error) {
	old := earlier.(*snapshot)
	if old.mode != t.mode {
		return nil, nil, sqlerr.Unsupported("restoring a version from before a change of %s", mappingMode)
	}
	missing := func(from, in *snapshot) []*add {
		return slices.DeleteFunc(slices.Clone(from.files), func(a *add) bool { return in.state.adds[a.key()] != nil })
	}
	t.restored, t.dropped = missing(old, t.base), missing(t.base, old)
	back, err := old.discover(t.restored)
	gone, goneErr := t.base.discover(t.dropped)
	if err := errors.Join(err, goneErr); err != nil {
		return nil, nil, err
	}
	needed, err := old.filesOf(t.restored, nil)
	for i := 0; i < len(needed) && err == nil; i++ {
		if _, err = stat(ctx, needed[i]); errors.Is(err, fs.ErrNotExist) {
			err = sqlerr.DeltaRestoreMissingFiles.Errorf("Version %d cannot be restored, since %s is gone. VACUUM deletes such files.", old.version, needed[i])
		}
	}
	return back.Files, gone.Files, errors.Join(err, t.edit(func(d *draft) error {
		kept := d.Configuration
		d.metadata, d.schema, d.Configuration = old.metadata, dataType{}, map[string]string{}
		maps.Copy(d.Configuration, old.metadata.Configuration)
		for key, value := range kept {
			if lasting(key) {
				d.Configuration[key] = value
			}
		}
		return json.Unmarshal([]byte(d.Schema), &d.schema)
	}))
}
