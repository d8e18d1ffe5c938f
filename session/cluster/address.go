package cluster

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/url"
	"regexp"
	"strconv"
	"strings"
)

// Address is what a connection string says.
type Address struct {
	Target     string // host:port
	TLS        bool
	User       string            // that all sessions belong to, or empty for their own
	Headers    map[string]string // sent with each call; the token is among them
	MaxMessage int
}

const (
	defaultPort       = "15002"
	defaultMaxMessage = 256 << 20
)

var (
	headerName  = regexp.MustCompile(`^[a-z0-9_.-]+$`)
	headerValue = regexp.MustCompile(`^[ -~]*$`)
	errAddress  = errors.New("write the address of a Spark Connect server as sc://host:15002, or sc://host:15002/;token=TOKEN;use_ssl=true")
)

// ParseAddress reads sc://host:port/;name=value;.... Its errors quote no value, since any may be a secret.
func ParseAddress(text string) (Address, error) {
	base, parameters, _ := strings.Cut(strings.TrimSpace(text), ";")
	u, err := url.Parse(base)
	if err != nil || u.Scheme != "sc" || u.Hostname() == "" || u.User != nil || u.RawQuery != "" || strings.Trim(u.Path, "/") != "" {
		return Address{}, errAddress
	}
	port := cmp.Or(u.Port(), defaultPort)
	if _, err := strconv.ParseUint(port, 10, 16); err != nil {
		return Address{}, errAddress
	}
	a := Address{Target: net.JoinHostPort(u.Hostname(), port), Headers: map[string]string{}, MaxMessage: defaultMaxMessage}
	saysTLS := false
	for parameter := range strings.FieldsFuncSeq(parameters, func(r rune) bool { return r == ';' }) {
		name, value, paired := strings.Cut(parameter, "=")
		name = strings.ToLower(strings.TrimSpace(name))
		if value, err = url.PathUnescape(value); err != nil || !paired || !headerName.MatchString(name) || !headerValue.MatchString(value) {
			return Address{}, errAddress
		}
		if err := a.set(name, value); err != nil {
			return Address{}, err
		}
		saysTLS = saysTLS || name == "use_ssl"
	}
	// As in Spark's clients, a token does not cross the network in clear unless the address says so.
	if loopback := u.Hostname() == "localhost" || net.ParseIP(u.Hostname()).IsLoopback(); !saysTLS && !loopback {
		a.TLS = a.Headers["authorization"] != ""
	}
	return a, nil
}

func (a *Address) set(name, value string) (err error) {
	switch name {
	case "token":
		a.Headers["authorization"] = "Bearer " + value
	case "use_ssl":
		a.TLS, err = strconv.ParseBool(value)
	case "user_id":
		a.User = value
	case "grpc_max_message_size":
		a.MaxMessage, err = strconv.Atoi(value)
	case "session_id":
		return errors.New("each client has its own session on the cluster, so remove session_id from the address")
	case "user_agent":
	default:
		a.Headers[name] = value
	}
	if err != nil || a.MaxMessage <= 0 {
		return fmt.Errorf("the value of %s in the Spark Connect address is not valid", name)
	}
	return nil
}
