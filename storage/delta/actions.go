// Package delta reads and writes Delta Lake tables, as its PROTOCOL.md specifies them.
package delta

import (
	"encoding/json"
	"fmt"
	"net/url"
	"strings"

	"skep/storage"
)

// action is a line of a commit or a row of a checkpoint. One of its fields is set.
type action struct {
	CommitInfo json.RawMessage `json:"commitInfo,omitempty" checkpoint:"-"`
	Protocol   *protocol       `json:"protocol,omitempty"`
	Metadata   *metadata       `json:"metaData,omitempty"`
	Txn        *txn            `json:"txn,omitempty"`
	Domain     *domain         `json:"domainMetadata,omitempty"`
	Add        *add            `json:"add,omitempty"`
	Remove     *remove         `json:"remove,omitempty"`
	Sidecar    *sidecar        `json:"sidecar,omitempty"`
}

type metadata struct {
	ID          string  `json:"id"`
	Name        *string `json:"name,omitempty"`
	Description *string `json:"description,omitempty"`
	Format      struct {
		Provider string            `json:"provider"`
		Options  map[string]string `json:"options"`
	} `json:"format"`
	Schema           string            `json:"schemaString"`
	PartitionColumns []string          `json:"partitionColumns"`
	Configuration    map[string]string `json:"configuration"`
	CreatedTime      *int64            `json:"createdTime,omitempty"`
}

type txn struct {
	AppID       string `json:"appId"`
	Version     int64  `json:"version"`
	LastUpdated *int64 `json:"lastUpdated,omitempty"`
}

type domain struct {
	Domain        string `json:"domain"`
	Configuration string `json:"configuration"`
	Removed       bool   `json:"removed"`
}

type add struct {
	Path             string             `json:"path"`
	PartitionValues  map[string]*string `json:"partitionValues"`
	Size             int64              `json:"size"`
	ModificationTime int64              `json:"modificationTime"`
	DataChange       bool               `json:"dataChange"`
	Stats            *string            `json:"stats,omitempty"`
	Tags             map[string]*string `json:"tags,omitempty"`
	DeletionVector   *deletionVector    `json:"deletionVector,omitempty"`
}

// remove has no partition values in a checkpoint, where they are optional: given a NULL among them, delta-rs fails to
// read that column, or writes it damaged.
type remove struct {
	Path              string             `json:"path"`
	DeletionTimestamp *int64             `json:"deletionTimestamp,omitempty"`
	DataChange        bool               `json:"dataChange"`
	Extended          *bool              `json:"extendedFileMetadata,omitempty" checkpoint:"-"`
	PartitionValues   map[string]*string `json:"partitionValues,omitzero" checkpoint:"-"`
	Size              *int64             `json:"size,omitempty"`
	DeletionVector    *deletionVector    `json:"deletionVector,omitempty"`
}

type sidecar struct {
	Path string `json:"path"`
}

// commitInfo is the part of that free-form action that writers agree on.
type commitInfo struct {
	InCommitTimestamp *int64                     `json:"inCommitTimestamp,omitempty"`
	Timestamp         int64                      `json:"timestamp"`
	UserName          string                     `json:"userName,omitempty"`
	Operation         string                     `json:"operation"`
	Parameters        map[string]json.RawMessage `json:"operationParameters"`
	Metrics           map[string]json.RawMessage `json:"operationMetrics,omitempty"`
	ReadVersion       *int64                     `json:"readVersion,omitempty"`
	IsolationLevel    string                     `json:"isolationLevel,omitempty"`
	IsBlindAppend     *bool                      `json:"isBlindAppend,omitempty"`
	EngineInfo        string                     `json:"engineInfo,omitempty"`
	TxnID             string                     `json:"txnId,omitempty"`
}

// fileKey identifies a logical file: a data file less some rows.
type fileKey struct{ path, deletions string }

func (a *add) key() fileKey    { return fileKey{unescape(a.Path), a.DeletionVector.id()} }
func (r *remove) key() fileKey { return fileKey{unescape(r.Path), r.DeletionVector.id()} }

// unescape keeps a path that is no URI, so that the error is about the file that it does not name.
func unescape(uri string) string {
	if path, err := url.PathUnescape(uri); err == nil {
		return path
	}
	return uri
}

// escape also escapes a colon, which in the first folder of a relative path would end a scheme.
func escape(path string) string {
	return strings.ReplaceAll((&url.URL{Path: path}).EscapedPath(), ":", "%3A")
}

// locate resolves a path of the log.
func locate(root storage.Location, uri string) (storage.Location, error) {
	switch first, _, _ := strings.Cut(uri, "/"); {
	case uri == "":
		return root, fmt.Errorf("the log of %s lists a file without a path", root)
	case first == "":
		return storage.Location{FS: root.FS, Path: unescape(uri)}, nil
	case strings.HasSuffix(first, ":") && !strings.Contains(first, "="):
		return storage.Locate(unescape(uri))
	}
	return root.Join(unescape(uri)), nil
}
