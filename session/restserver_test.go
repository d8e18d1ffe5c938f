package session_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/apache/iceberg-go/table"
)

// restServer is Iceberg's REST catalog, with a login, a prefix and pages of one item.
type restServer struct {
	url, warehouse string

	mu         sync.Mutex
	namespaces map[string]map[string]string
	tables     map[[2]string]table.Metadata
	commits    int
	// afterCommit is the status of the next commit, which takes effect all the same.
	afterCommit int
}

const levelSeparator = "\x1f"

type restName struct {
	Namespace []string `json:"namespace"`
	Name      string   `json:"name"`
}

func (n restName) key() [2]string {
	return [2]string{strings.Join(n.Namespace, levelSeparator), n.Name}
}

// restRequest has the fields of all requests.
type restRequest struct {
	restName
	Properties          map[string]string
	Removals            []string
	Location            string
	Source, Destination restName
	Requirements        table.Requirements
	Updates             json.RawMessage

	in    string
	table [2]string
	http  *http.Request
}

// restReply has the fields of all replies.
type restReply struct {
	Overrides   map[string]string `json:"overrides,omitempty"`
	Properties  map[string]string `json:"properties,omitempty"`
	Namespaces  [][]string        `json:"namespaces,omitempty"`
	Identifiers []restName        `json:"identifiers,omitempty"`
	Next        string            `json:"next-page-token,omitempty"`
	URI         string            `json:"metadata-location,omitempty"`
	Metadata    json.RawMessage   `json:"metadata,omitempty"`
	status      int
}

func startREST(t *testing.T) *restServer {
	s := &restServer{warehouse: t.TempDir(), namespaces: map[string]map[string]string{}, tables: map[[2]string]table.Metadata{}}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /v1/oauth/tokens", func(w http.ResponseWriter, r *http.Request) {
		if w.Header().Set("Content-Type", "application/json"); r.FormValue("client_id") != "skep" || r.FormValue("client_secret") != "sesame" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		fmt.Fprint(w, `{"access_token": "pass", "token_type": "bearer"}`)
	})
	const namespace = " /v1/main/namespaces/{in}"
	for route, answer := range map[string]func(*restRequest) restReply{
		"GET /v1/config":                        func(*restRequest) restReply { return restReply{Overrides: map[string]string{"prefix": "main"}} },
		"GET /v1/main/namespaces":               s.listNamespaces,
		"POST /v1/main/namespaces":              s.createNamespace,
		"POST /v1/main/tables/rename":           s.rename,
		"GET" + namespace:                       func(r *restRequest) restReply { return restReply{Properties: s.namespaces[r.in]} },
		"DELETE" + namespace:                    func(r *restRequest) restReply { delete(s.namespaces, r.in); return restReply{} },
		"POST" + namespace + "/properties":      s.changeNamespace,
		"GET" + namespace + "/tables":           s.listTables,
		"POST" + namespace + "/tables":          s.stage,
		"GET" + namespace + "/tables/{name}":    s.load,
		"POST" + namespace + "/tables/{name}":   s.commit,
		"DELETE" + namespace + "/tables/{name}": func(r *restRequest) restReply { delete(s.tables, r.table); return restReply{} },
	} {
		mux.HandleFunc(route, func(w http.ResponseWriter, r *http.Request) {
			reply := s.serve(r, answer)
			w.WriteHeader(cmp.Or(reply.status, http.StatusOK))
			if err := json.NewEncoder(w).Encode(reply); err != nil {
				t.Error(err)
			}
		})
	}
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	s.url = server.URL
	return s
}

func (s *restServer) serve(r *http.Request, answer func(*restRequest) restReply) restReply {
	s.mu.Lock()
	defer s.mu.Unlock()
	request := &restRequest{in: r.PathValue("in"), table: [2]string{r.PathValue("in"), r.PathValue("name")}, http: r}
	switch err := json.NewDecoder(r.Body).Decode(request); {
	case r.Header.Get("Authorization") != "Bearer pass":
		return restReply{status: http.StatusUnauthorized}
	case err != nil && err != io.EOF:
		return restReply{status: http.StatusBadRequest}
	case request.in != "" && s.namespaces[request.in] == nil:
		return restReply{status: http.StatusNotFound}
	}
	return answer(request)
}

// following returns the first of some names that follows the request's page token.
func (r *restRequest) following(names []string) string {
	if names = slices.DeleteFunc(names, func(name string) bool { return name <= r.http.FormValue("pageToken") }); len(names) == 0 {
		return ""
	}
	return slices.Min(names)
}

func (s *restServer) listNamespaces(r *restRequest) (reply restReply) {
	reply.Next = r.following(slices.DeleteFunc(slices.Collect(maps.Keys(s.namespaces)), func(name string) bool {
		return name[:max(0, strings.LastIndex(name, levelSeparator))] != r.http.FormValue("parent")
	}))
	if reply.Next != "" {
		reply.Namespaces = [][]string{strings.Split(reply.Next, levelSeparator)}
	}
	return reply
}

func (s *restServer) createNamespace(r *restRequest) restReply {
	s.namespaces[r.key()[0]] = map[string]string{}
	maps.Copy(s.namespaces[r.key()[0]], r.Properties)
	return restReply{}
}

func (s *restServer) changeNamespace(r *restRequest) restReply {
	properties := s.namespaces[r.in]
	maps.DeleteFunc(properties, func(key, _ string) bool { return slices.Contains(r.Removals, key) })
	if r.Updates != nil && json.Unmarshal(r.Updates, &properties) != nil {
		return restReply{status: http.StatusBadRequest}
	}
	return restReply{}
}

func (s *restServer) listTables(r *restRequest) (reply restReply) {
	var names []string
	for key := range s.tables {
		if key[0] == r.in {
			names = append(names, key[1])
		}
	}
	if reply.Next = r.following(names); reply.Next != "" {
		reply.Identifiers = []restName{{strings.Split(r.in, levelSeparator), reply.Next}}
	}
	return reply
}

func (s *restServer) rename(r *restRequest) restReply {
	if s.tables[r.Destination.key()] != nil {
		return restReply{status: http.StatusConflict}
	}
	s.tables[r.Destination.key()] = s.tables[r.Source.key()]
	delete(s.tables, r.Source.key())
	return restReply{}
}

func (s *restServer) stage(r *restRequest) restReply {
	location := cmp.Or(r.Location, "file:"+filepath.Join(s.warehouse, strings.ReplaceAll(r.in, levelSeparator, "/"), r.Name))
	return restReply{Metadata: fmt.Appendf(nil, `{"location": %q}`, location)}
}

func (s *restServer) load(r *restRequest) restReply {
	metadata := s.tables[r.table]
	if metadata == nil {
		return restReply{status: http.StatusNotFound}
	}
	text, err := json.Marshal(metadata)
	if err != nil {
		return restReply{status: http.StatusInternalServerError}
	}
	return restReply{URI: fmt.Sprintf("%s/metadata/%d.metadata.json", metadata.Location(), s.commits), Metadata: text}
}

func (s *restServer) commit(r *restRequest) restReply {
	base := s.tables[r.table]
	if slices.ContainsFunc(r.Requirements, func(need table.Requirement) bool { return need.Validate(base) != nil }) {
		return restReply{status: http.StatusConflict}
	}
	next, err := applyUpdates(base, r.Updates)
	if err != nil {
		return restReply{status: http.StatusBadRequest}
	}
	status := s.afterCommit
	s.tables[r.table], s.commits, s.afterCommit = next, s.commits+1, 0
	return restReply{status: status}
}

func applyUpdates(base table.Metadata, text []byte) (table.Metadata, error) {
	var updates table.Updates
	if err := json.Unmarshal(text, &updates); err != nil {
		return nil, err
	} else if base != nil {
		return table.UpdateTableMetadata(base, updates, "")
	}
	builder, err := table.NewMetadataBuilder(1)
	for i := 0; i < len(updates) && err == nil; i++ {
		err = updates[i].Apply(builder)
	}
	if err != nil {
		return nil, err
	}
	return builder.Build()
}
