package hs2

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/beltran/gohive/hiveserver"

	"skep/conf"
	"skep/hs2/login"
	"skep/hs2/transport"
)

func (s *Server) greetSASL(c *connection) (*caller, error) {
	t := transport.Framed(c.in, c, s.maxMessage)
	who, err := s.handshake(c, t)
	if err == nil {
		err = c.admit(who.User)
	}
	if err := t.Conclude(err); err != nil {
		return nil, err
	}
	return &caller{service: s.service, transport: t, address: c.address, who: who}, nil
}

func (s *Server) handshake(c *connection, t *transport.Transport) (*login.Identity, error) {
	mechanism, err := t.Receive()
	if err != nil {
		return nil, err
	} else if c.refusal != nil {
		return nil, c.refusal
	}
	if name := string(mechanism); name != "PLAIN" && (name != "GSSAPI" || !s.Gate.TakesKerberos()) {
		return nil, fmt.Errorf("%w %.40s; %s is %s", hiveError("Unsupported mechanism type"), name, conf.Authentication, s.Settings.Get(conf.Authentication))
	}
	response, err := t.Receive()
	if err != nil {
		return nil, err
	}
	if string(mechanism) == "GSSAPI" {
		return s.Gate.GSSAPI(c.address, response, t.Challenge)
	}
	// The first part names a user to act as. Hive ignores it, and Node's driver fills it in.
	_, credentials, _ := strings.Cut(string(response), "\x00")
	user, password, _ := strings.Cut(credentials, "\x00")
	return s.Gate.Password(c.ctx, c.address, user, password)
}

// greetNoSASL returns a caller that takes the login from each OpenSession.
func (s *Server) greetNoSASL(c *connection) *caller {
	t := transport.Bare(c.in, c, transport.MaxHandshake)
	caller := &caller{service: s.service, transport: t, address: c.address, logins: map[string]bool{}}
	if s.Gate.Unchecked() && c.refusal == nil {
		// Any call may come first, with a handle from another connection.
		caller.adopt = c.admit
		t.SetLimit(s.maxMessage)
	}
	caller.logIn = func(req *hiveserver.TOpenSessionReq) (who *login.Identity, err error) {
		switch {
		case c.refusal != nil:
			return nil, c.refusal
		case s.Gate.Unchecked():
			who, err = s.Gate.Claimed(c.address, cmp.Or(req.GetUsername(), "anonymous"))
		default:
			who, err = s.Gate.Password(c.ctx, c.address, req.GetUsername(), req.GetPassword())
		}
		if err == nil {
			err = c.admit(who.User)
		}
		if err != nil {
			return nil, err
		}
		t.SetLimit(s.maxMessage)
		return who, nil
	}
	return caller
}
