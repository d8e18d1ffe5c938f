// Package rest is a client of Iceberg's REST catalog. It passes a table's metadata on as text, and its tables have
// only their names.
package rest

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"skep/sql/sqlerr"
)

const (
	callTimeout = time.Minute
	maxReply    = 256 << 20
)

// Catalog is one warehouse of a server.
type Catalog struct {
	name    string
	options map[string]string
	http    *http.Client

	mu     sync.Mutex
	routes *routes // once the server has given its configuration
}

// routes is where a catalog's calls go.
type routes struct{ base, separator string }

// Open connects when the catalog is first used. The options are Iceberg's, in lower case.
func Open(name string, options map[string]string) (*Catalog, error) {
	if u, err := url.Parse(options["uri"]); err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" {
		return nil, errors.New("its uri is not of the form https://host:port/path")
	}
	login := strings.ToLower(options["rest.auth.type"])
	if strings.EqualFold(options["rest.sigv4-enabled"], "true") {
		login = "sigv4"
	}
	if login != "" && login != "none" && login != "oauth2" {
		return nil, sqlerr.Unsupported("%s logins to a REST catalog; give a token or a credential", login)
	}
	c := &Catalog{name: name, options: options, http: &http.Client{Timeout: callTimeout, Transport: http.DefaultTransport.(*http.Transport).Clone()}}
	if source := c.tokens(); source != nil {
		c.http = &http.Client{Timeout: callTimeout, Transport: &oauth2.Transport{Source: source, Base: c.http.Transport}}
	}
	// A redirect would carry the token to wherever it points.
	c.http.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return c, nil
}

func versioned(uri string) string { return strings.TrimRight(uri, "/") + "/v1" }

func (c *Catalog) tokens() oauth2.TokenSource {
	id, secret, hasID := strings.Cut(c.options["credential"], ":")
	if !hasID {
		id, secret = "", id
	}
	if token := c.options["token"]; secret == "" && token == "" {
		return nil
	} else if secret == "" {
		return oauth2.StaticTokenSource(&oauth2.Token{AccessToken: token})
	}
	config := clientcredentials.Config{
		ClientID: id, ClientSecret: secret, AuthStyle: oauth2.AuthStyleInParams, Scopes: []string{cmp.Or(c.options["scope"], "catalog")},
		TokenURL: cmp.Or(c.options["oauth2-server-uri"], versioned(c.options["uri"])+"/oauth/tokens"), EndpointParams: url.Values{},
	}
	for _, key := range []string{"audience", "resource"} {
		if value := c.options[key]; value != "" {
			config.EndpointParams.Set(key, value)
		}
	}
	return config.TokenSource(context.WithValue(context.Background(), oauth2.HTTPClient, c.http))
}

// configure asks the server for its defaults and overrides, until it has answered once.
func (c *Catalog) configure(ctx context.Context) (*routes, error) {
	c.mu.Lock()
	known := c.routes
	c.mu.Unlock()
	if known != nil {
		return known, nil
	}
	address := versioned(c.options["uri"]) + "/config"
	if warehouse := c.options["warehouse"]; warehouse != "" {
		address += "?" + url.Values{"warehouse": {warehouse}}.Encode()
	}
	config, err := exchange[struct{ Defaults, Overrides map[string]string }](ctx, c, http.MethodGet, address, nil)
	if err != nil {
		return nil, errors.New(err.Error()) // its status says nothing of a table or a namespace
	}
	option := func(key string) string { return cmp.Or(config.Overrides[key], c.options[key], config.Defaults[key]) }
	known = &routes{strings.TrimRight(versioned(option("uri"))+"/"+option("prefix"), "/"), cmp.Or(option("namespace-separator"), "%1F")}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.routes = known
	return known, nil
}

// route is a path, in which {namespace} and {table} stand for those names.
type route struct {
	path, namespace, table string
	query                  url.Values
}

func (r *routes) address(to route) string {
	levels := strings.Split(to.namespace, ".")
	for i, level := range levels {
		levels[i] = url.PathEscape(level)
	}
	names := strings.NewReplacer("{namespace}", strings.Join(levels, r.separator), "{table}", url.PathEscape(to.table))
	return strings.TrimSuffix(r.base+names.Replace(to.path)+"?"+to.query.Encode(), "?")
}

// refusal is an answer that says no.
type refusal struct {
	catalog, message string
	status           int
}

func (r *refusal) Error() string {
	return strings.TrimSpace(fmt.Sprintf("the catalog %s answered %d %s. %s", r.catalog, r.status, http.StatusText(r.status), r.message))
}

// statusOf returns 0 if there was no answer.
func statusOf(err error) int {
	if r, ok := errors.AsType[*refusal](err); ok {
		return r.status
	}
	return 0
}

// nothing is the reply of a call whose success says all.
type nothing struct{}

func get[Reply any](ctx context.Context, c *Catalog, to route) (*Reply, error) {
	routes, err := c.configure(ctx)
	if err != nil {
		return nil, err
	}
	return exchange[Reply](ctx, c, http.MethodGet, routes.address(to), nil)
}

// send runs to its end, or nobody would know whether it took effect.
func send[Reply, Request any](ctx context.Context, c *Catalog, method string, to route, request *Request) (*Reply, error) {
	routes, err := c.configure(ctx)
	var body []byte
	if err == nil && request != nil {
		body, err = json.Marshal(request)
	}
	if err != nil {
		return nil, err
	}
	return exchange[Reply](context.WithoutCancel(ctx), c, method, routes.address(to), body)
}

func exchange[Reply any](ctx context.Context, c *Catalog, method, address string, body []byte) (*Reply, error) {
	request, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	for key, value := range c.options {
		if name, found := strings.CutPrefix(key, "header."); found {
			request.Header.Set(name, value)
		}
	}
	response, err := c.http.Do(request)
	if err != nil {
		return nil, fmt.Errorf("the catalog %s gave no answer: %w", c.name, errors.Unwrap(err))
	}
	defer response.Body.Close()
	text := json.NewDecoder(io.LimitReader(response.Body, maxReply))
	if response.StatusCode/100 != 2 {
		var why struct{ Error struct{ Message string } }
		_ = text.Decode(&why) // a proxy's page has only its status
		return nil, &refusal{c.name, why.Error.Message, response.StatusCode}
	}
	reply := new(Reply)
	if _, unread := any(reply).(*nothing); !unread {
		if err := text.Decode(reply); err != nil {
			return nil, fmt.Errorf("the answer of the catalog %s is not that of Iceberg's REST protocol: %w", c.name, err)
		}
	}
	return reply, nil
}

type identifier struct {
	Namespace []string `json:"namespace"`
	Name      string   `json:"name"`
}

type page struct {
	Namespaces  [][]string
	Identifiers []identifier
	Next        string `json:"next-page-token"`
}

// list joins all pages.
func (c *Catalog) list(ctx context.Context, to route) (all page, err error) {
	for {
		one, err := get[page](ctx, c, to)
		if err != nil {
			return all, err
		}
		all.Namespaces, all.Identifiers = append(all.Namespaces, one.Namespaces...), append(all.Identifiers, one.Identifiers...)
		if one.Next == "" || one.Next == to.query.Get("pageToken") {
			return all, nil
		}
		to.query.Set("pageToken", one.Next)
	}
}
