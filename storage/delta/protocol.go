package delta

import (
	"slices"

	"skep/sql/sqlerr"
)

type protocol struct {
	Reader         int32    `json:"minReaderVersion"`
	Writer         int32    `json:"minWriterVersion"`
	ReaderFeatures []string `json:"readerFeatures,omitzero"`
	WriterFeatures []string `json:"writerFeatures,omitzero"`
}

// The versions from which a protocol lists its features.
const listingReader, listingWriter = 3, 7

// feature says from which versions a table has it. The reader's is 1 if only writers must know it.
type feature struct{ reader, writer int32 }

// features are those that this package honours. Of some it refuses the uses that it cannot honour: see Begin.
var features = map[string]feature{
	"appendOnly": {1, 2}, "invariants": {1, 2}, "checkConstraints": {1, 3}, "changeDataFeed": {1, 4}, "generatedColumns": {1, 4},
	"columnMapping": {2, 5}, "identityColumns": {1, 6},
	"domainMetadata": {1, 7}, "inCommitTimestamp": {1, 7}, "allowColumnDefaults": {1, 7},
	"deletionVectors": {3, 7}, "timestampNtz": {3, 7}, "v2Checkpoint": {3, 7}, "vacuumProtocolCheck": {3, 7},
	"typeWidening": {3, 7}, "typeWidening-preview": {3, 7}, "variantType": {3, 7}, "variantType-preview": {3, 7},
	"variantShredding": {3, 7}, "variantShredding-preview": {3, 7},
}

func unknown(names []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return features[name] != feature{} })
}

func (p protocol) checkReadable() error {
	if p.Reader > listingReader {
		return sqlerr.DeltaInvalidProtocolVersion.Errorf("The table needs a reader of Delta's version %d, and Skep's is %d.", p.Reader, listingReader)
	}
	if names := unknown(p.ReaderFeatures); len(names) > 0 {
		return sqlerr.DeltaUnsupportedFeaturesForRead.Errorf("Skep cannot read a Delta table with the features %v.", names)
	}
	return nil
}

func (p protocol) checkWritable() error {
	if p.Writer > listingWriter {
		return sqlerr.DeltaInvalidProtocolVersion.Errorf("The table needs a writer of Delta's version %d, and Skep's is %d.", p.Writer, listingWriter)
	}
	if names := unknown(p.WriterFeatures); len(names) > 0 {
		return sqlerr.DeltaUnsupportedFeaturesForWrite.Errorf("Skep cannot write to a Delta table with the features %v.", names)
	}
	return nil
}

// features lists them, whether the protocol does or its versions imply them.
func (p protocol) features() []string {
	names := slices.Concat(p.ReaderFeatures, p.WriterFeatures)
	for name, f := range features {
		if p.Writer < listingWriter && f.writer <= p.Writer && f.reader <= p.Reader {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (p protocol) has(name string) bool { return slices.Contains(p.features(), name) }

// with returns the least protocol that has p's features and one more.
func (p protocol) with(name string) protocol {
	f := features[name]
	next := protocol{Reader: max(p.Reader, f.reader), Writer: max(p.Writer, f.writer)}
	if p.has(name) {
		return p
	} else if next.Writer < listingWriter {
		return next
	}
	next.WriterFeatures = append(p.features(), name)
	if next.Reader == listingReader {
		next.ReaderFeatures = slices.DeleteFunc(slices.Clone(next.WriterFeatures), func(name string) bool { return features[name].reader == 1 })
	}
	return next
}
