package login

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"

	"skep/conf"
)

const (
	keysLifetime = 5 * time.Minute
	// keysPause keeps tokens that name unknown keys from flooding the issuer.
	keysPause = 10 * time.Second
	maxKeys   = 1 << 20
)

// algorithms leaves out those with a shared secret, for which a public key would serve.
var algorithms = []jose.SignatureAlgorithm{
	jose.RS256, jose.RS384, jose.RS512, jose.PS256, jose.PS384, jose.PS512, jose.ES256, jose.ES384, jose.ES512, jose.EdDSA,
}

// tokens checks JSON Web Tokens against an issuer's keys.
type tokens struct {
	conf.Settings
	client *http.Client

	mu    sync.Mutex
	keys  []jose.JSONWebKey
	asked time.Time
	got   time.Time
}

func newTokens(settings conf.Settings) (*tokens, error) {
	if err := required(settings, conf.JWKS, conf.JWTIssuer, conf.JWTAudience); err != nil {
		return nil, err
	}
	trusted, err := trustedAuthorities(settings)
	if err != nil {
		return nil, err
	}
	t := &tokens{Settings: settings, client: &http.Client{
		Timeout:       directoryTimeout,
		Transport:     &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: &tls.Config{RootCAs: trusted}, DisableKeepAlives: true},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
	_, err = t.keysFor(context.Background(), "")
	return t, err
}

func (t *tokens) readKeys(ctx context.Context) ([]byte, error) {
	source := t.Get(conf.JWKS)
	if strings.HasPrefix(source, "http:") {
		return nil, errors.New("anyone on the way could change keys that come over http; use https or a file")
	} else if !strings.HasPrefix(source, "https:") {
		return os.ReadFile(strings.TrimPrefix(source, "file:"))
	}
	req, err := http.NewRequestWithContext(context.WithoutCancel(ctx), http.MethodGet, source, nil)
	if err != nil {
		return nil, err
	}
	resp, err := t.client.Do(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("the answer is %s", resp.Status)
	}
	return io.ReadAll(io.LimitReader(resp.Body, maxKeys))
}

// keysFor returns the keys with an id, or all. It reads them again when they are old or lack the id.
func (t *tokens) keysFor(ctx context.Context, id string) ([]jose.JSONWebKey, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	matching := func() []jose.JSONWebKey {
		if id == "" {
			return t.keys
		}
		return (&jose.JSONWebKeySet{Keys: t.keys}).Key(id)
	}
	if (time.Since(t.got) > keysLifetime || len(matching()) == 0) && time.Since(t.asked) > keysPause {
		var set jose.JSONWebKeySet
		data, err := t.readKeys(ctx)
		if t.asked = time.Now(); err == nil {
			err = json.Unmarshal(data, &set)
		}
		if err == nil && len(set.Keys) == 0 {
			err = errors.New("it lists no keys")
		}
		// While the issuer is down, the keys that it gave last go on working.
		if err == nil {
			t.keys, t.got = set.Keys, t.asked
		} else if len(matching()) == 0 {
			return nil, fmt.Errorf("reading %s: %w", conf.JWKS, err)
		}
	}
	return matching(), nil
}

// looksLikeToken goes by the start of base64 for {".
func looksLikeToken(text string) bool {
	return strings.HasPrefix(text, "eyJ") && strings.Count(text, ".") == 2
}

func (t *tokens) verify(ctx context.Context, text string) (*Identity, error) {
	token, err := jwt.ParseSigned(text, algorithms)
	if err != nil {
		return nil, refuse("that is no JSON Web Token signed with a public-key algorithm")
	}
	keys, err := t.keysFor(ctx, token.Headers[0].KeyID)
	if err != nil {
		return nil, err
	}
	for _, key := range keys {
		var standard jwt.Claims
		var all map[string]json.RawMessage
		if key.Use != "enc" && token.Claims(key.Public(), &standard, &all) == nil {
			return t.identify(standard, all)
		}
	}
	return nil, refuse("the token is not signed by a key of the issuer")
}

func (t *tokens) identify(standard jwt.Claims, all map[string]json.RawMessage) (*Identity, error) {
	switch err := standard.Validate(jwt.Expected{Issuer: t.Get(conf.JWTIssuer), AnyAudience: t.List(conf.JWTAudience)}); {
	case errors.Is(err, jwt.ErrExpired):
		return nil, refuse("the token has expired")
	case errors.Is(err, jwt.ErrInvalidIssuer):
		return nil, refuse("the token is from another issuer")
	case errors.Is(err, jwt.ErrInvalidAudience):
		return nil, refuse("the token is for another audience")
	case err != nil:
		return nil, refuse("the token is not valid yet")
	case standard.Expiry == nil:
		return nil, refuse("the token has no expiry")
	}
	who := &Identity{Expires: standard.Expiry.Time()}
	if json.Unmarshal(all[t.Get(conf.JWTUserClaim)], &who.User) != nil {
		return nil, refuse("the token's claim %s names no user", t.Get(conf.JWTUserClaim))
	}
	if claim := all[t.Get(conf.JWTGroupsClaim)]; claim != nil {
		var groups jwt.Audience // one text, or a list of them
		if json.Unmarshal(claim, &groups) != nil {
			return nil, refuse("the token's claim %s is no list of groups", t.Get(conf.JWTGroupsClaim))
		}
		who.Groups = groups
	}
	return who, checkName(who.User)
}
