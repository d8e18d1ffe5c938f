package login

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"skep/conf"
)

const (
	cookieName = "hive.server2.auth"
	// headerLifetime spares a client without cookies a password check for each call.
	headerLifetime = 30 * time.Second
)

// Request returns who made an HTTP request, from Basic, Bearer, Negotiate or the cookie of an earlier login.
// If it returns nil, it has answered the request with the reason.
func (g *Gate) Request(w http.ResponseWriter, r *http.Request) *Identity {
	header, known := r.Header.Get("Authorization"), g.fromCookie(r)
	scheme, credentials, _ := strings.Cut(header, " ")
	scheme = strings.ToLower(scheme)
	if known != nil && (header == "" || scheme == "negotiate") {
		return known
	}
	key := g.sign("header " + hostOf(r.RemoteAddr) + " " + header)
	who := g.recent.get(key)
	// A remembered header must not tell a right guess from a wrong one while guesses are refused.
	if who == nil || (known == nil || known.User != who.User) && g.lockedOut(hostOf(r.RemoteAddr), who.User) {
		var err error
		// Hive's driver puts a colon before a Kerberos token.
		if who, err = g.fromHeader(w, r, scheme, strings.TrimLeft(credentials, ": ")); err != nil {
			g.challenge(w, err)
			return nil
		}
		if scheme != "negotiate" {
			g.recent.update(key, who.within(headerLifetime), func(*Identity) *Identity { return who })
		}
	}
	if known == nil || known.User != who.User {
		g.setCookie(w, r, who)
	}
	return who
}

func (who *Identity) within(lifetime time.Duration) time.Duration {
	if who.Expires.IsZero() {
		return lifetime
	}
	return min(lifetime, time.Until(who.Expires))
}

func (g *Gate) fromHeader(w http.ResponseWriter, r *http.Request, scheme, credentials string) (who *Identity, err error) {
	switch user, password, basic := r.BasicAuth(); {
	case basic:
		who, err = g.Password(r.Context(), r.RemoteAddr, user, password)
	case scheme == "bearer" && g.tokens != nil:
		who, err = g.tokens.verify(r.Context(), credentials)
		who, err = g.conclude("JWT", r.RemoteAddr, "", who, err)
	case scheme == "negotiate" && g.kerberos != nil:
		token, _ := base64.StdEncoding.DecodeString(credentials) // what is not base64 is no ticket either
		var reply []byte
		if who, reply, err = g.kerberos.negotiate(token, r.RemoteAddr); err == nil {
			err = g.addDirectoryGroups(who)
		}
		if who, err = g.conclude("KERBEROS", r.RemoteAddr, "", who, err); err == nil && reply != nil {
			w.Header().Set("WWW-Authenticate", "Negotiate "+base64.StdEncoding.EncodeToString(reply))
		}
	default:
		// Not audited: most clients first ask without credentials.
		return nil, refuse("the request needs the header Authorization: %s", strings.Join(g.schemes(), " or "))
	}
	if err == nil && len(who.Groups) > 0 {
		g.groups.Store(who.User, who.Groups)
	} else if err == nil {
		g.groups.Delete(who.User)
	}
	return who, err
}

func (g *Gate) schemes() (schemes []string) {
	if g.kerberos != nil {
		schemes = append(schemes, "Negotiate")
	}
	if g.TakesPasswords() {
		schemes = append(schemes, "Basic")
	}
	if g.tokens != nil {
		schemes = append(schemes, "Bearer")
	}
	return schemes
}

func (g *Gate) challenge(w http.ResponseWriter, err error) {
	for _, scheme := range g.schemes() {
		if scheme != "Negotiate" {
			scheme += ` realm="Skep"`
		}
		w.Header().Add("WWW-Authenticate", scheme)
	}
	http.Error(w, "Authentication Error: "+err.Error(), http.StatusUnauthorized)
}

func (g *Gate) sign(text string) [32]byte {
	mac := hmac.New(sha256.New, g.secret[:])
	mac.Write([]byte(text))
	return [32]byte(mac.Sum(nil))
}

func (g *Gate) signed(claims string) string {
	signature := g.sign("cookie " + claims)
	return claims + "&s=" + base64.RawURLEncoding.EncodeToString(signature[:])
}

func (g *Gate) setCookie(w http.ResponseWriter, r *http.Request, who *Identity) {
	age := who.within(g.settings.Duration(conf.CookieAge))
	if age < time.Second {
		return
	}
	claims := url.Values{"cu": {who.User}, "ex": {strconv.FormatInt(time.Now().Add(age).Unix(), 10)}}
	http.SetCookie(w, &http.Cookie{
		Name: cookieName, Value: g.signed(claims.Encode()), Path: "/", MaxAge: int(age / time.Second),
		Secure: r.TLS != nil, HttpOnly: true, SameSite: http.SameSiteStrictMode,
	})
}

func (g *Gate) fromCookie(r *http.Request) *Identity {
	for _, cookie := range r.CookiesNamed(cookieName) {
		text, _, _ := strings.Cut(cookie.Value, "&s=")
		if !hmac.Equal([]byte(g.signed(text)), []byte(cookie.Value)) {
			continue
		}
		claims, _ := url.ParseQuery(text) // this server wrote it
		seconds, _ := strconv.ParseInt(claims.Get("ex"), 10, 64)
		who := &Identity{User: claims.Get("cu"), Expires: time.Unix(seconds, 0)}
		if groups, ok := g.groups.Load(who.User); ok {
			who.Groups = groups.([]string)
		}
		if time.Now().Before(who.Expires) {
			return who
		}
	}
	return nil
}
