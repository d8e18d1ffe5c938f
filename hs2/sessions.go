package hs2

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/beltran/gohive/hiveserver"

	"skep/conf"
	"skep/session"
	"skep/sql/sqlerr"
)

func (c *caller) OpenSession(ctx context.Context, req *hiveserver.TOpenSessionReq) (*hiveserver.TOpenSessionResp, error) {
	version := req.ClientProtocol
	if version < 0 || version > latestVersion {
		version = latestVersion
	}
	resp := &hiveserver.TOpenSessionResp{Status: success, ServerProtocolVersion: version}
	s, err := c.connect(ctx, req)
	if err != nil {
		resp.Status = statusOf(fmt.Errorf("%w: %w", hiveError("Failed to open new session"), err))
		return resp, nil
	}
	open := &openSession{Session: s, version: version, operations: map[handle]*openOperation{}}
	if c.addSession(open); c.opened != nil {
		c.opened[open.handle] = true
	}
	resp.SessionHandle = &hiveserver.TSessionHandle{SessionId: open.handle.identifier()}
	resp.Configuration = map[string]string{fetchSizeKey: "1000"}
	return resp, nil
}

const proxyKey = "hive.server2.proxy.user"

func (c *caller) connect(ctx context.Context, req *hiveserver.TOpenSessionReq) (_ *session.Session, err error) {
	if c.logIn != nil {
		who, err := c.logIn(req)
		if err != nil {
			return nil, err
		}
		c.who, c.logins[who.User] = who, true
	}
	who, given := c.who, req.Configuration
	if user := cmp.Or(c.doAs, given[proxyKey], given["set:hiveconf:"+proxyKey], given["set:"+proxyKey]); user != "" {
		if who, err = c.Gate.Proxy(c.who, c.address, user); err != nil {
			return nil, err
		}
	}
	s, err := c.Engine.Connect(ctx, session.Client{User: who.User, Groups: who.Groups, Login: c.who.User, Address: c.address})
	if err != nil {
		return nil, err
	}
	for _, key := range slices.Sorted(maps.Keys(given)) {
		if err := configure(ctx, s, key, given[key]); err != nil {
			s.Close()
			return nil, err
		}
	}
	return s, nil
}

// configure applies one entry of OpenSession's configuration.
func configure(ctx context.Context, s *session.Session, key, value string) error {
	switch name := strings.TrimPrefix(key, "set:"); {
	case key == "use:database":
		return s.Use(ctx, value)
	case strings.TrimPrefix(name, "hiveconf:") == proxyKey:
		return nil
	case name != key:
		return s.Set(name, value)
	case strings.HasPrefix(key, "spark.") || strings.HasPrefix(key, "skep.") || conf.Lookup(key) != nil:
		// Spark passes over bare keys, so dbt's profiles list such things as spark.driver.memory.
		if err := s.Set(key, value); !sqlerr.CannotModifyConfig.Has(err) && !sqlerr.CannotModifyStaticConfig.Has(err) {
			return err
		}
	}
	return nil
}

func (c *caller) CloseSession(_ context.Context, req *hiveserver.TCloseSessionReq) (*hiveserver.TCloseSessionResp, error) {
	open, err := c.session(handleOf(req.SessionHandle.SessionId))
	if err != nil {
		return &hiveserver.TCloseSessionResp{Status: statusOf(hiveError("Session does not exist!"))}, nil
	}
	delete(c.opened, open.handle)
	c.closeSession(open.handle)
	return &hiveserver.TCloseSessionResp{Status: success}, nil
}

// Drivers turn features on by the server's name and version, so both are Spark's.
var textInfo = map[hiveserver.TGetInfoType]string{
	hiveserver.TGetInfoType_CLI_SERVER_NAME:           "Spark SQL",
	hiveserver.TGetInfoType_CLI_DBMS_NAME:             "Spark SQL",
	hiveserver.TGetInfoType_CLI_DBMS_VER:              session.SparkVersion,
	hiveserver.TGetInfoType_CLI_IDENTIFIER_QUOTE_CHAR: "`",
	hiveserver.TGetInfoType_CLI_SEARCH_PATTERN_ESCAPE: `\`,
}

// maxNameLength is Hive's limit on names, which it reports to ODBC drivers.
const maxNameLength = 128

func (c *caller) GetInfo(_ context.Context, req *hiveserver.TGetInfoReq) (*hiveserver.TGetInfoResp, error) {
	text, known := textInfo[req.InfoType]
	value := &hiveserver.TGetInfoValue{StringValue: &text}
	open, err := c.session(handleOf(req.SessionHandle.SessionId))
	if err == nil && !known {
		switch req.InfoType {
		case hiveserver.TGetInfoType_CLI_ODBC_KEYWORDS:
			text = strings.Join(session.Keywords(), ",")
		case hiveserver.TGetInfoType_CLI_USER_NAME:
			text = open.User()
		case hiveserver.TGetInfoType_CLI_MAX_COLUMN_NAME_LEN, hiveserver.TGetInfoType_CLI_MAX_SCHEMA_NAME_LEN,
			hiveserver.TGetInfoType_CLI_MAX_TABLE_NAME_LEN:
			value = &hiveserver.TGetInfoValue{LenValue: new(int64(maxNameLength))}
		default:
			err = fmt.Errorf("%w: %d", hiveError("Unrecognized GetInfoType value"), req.InfoType)
		}
	}
	return &hiveserver.TGetInfoResp{Status: statusOf(err), InfoValue: value}, nil
}

func (c *caller) SetClientInfo(_ context.Context, req *hiveserver.TSetClientInfoReq) (*hiveserver.TSetClientInfoResp, error) {
	_, err := c.session(handleOf(req.SessionHandle.SessionId))
	return &hiveserver.TSetClientInfoResp{Status: statusOf(err)}, nil
}

const errNoTokens = hiveError("Delegation token is not supported")

func (*caller) GetDelegationToken(context.Context, *hiveserver.TGetDelegationTokenReq) (*hiveserver.TGetDelegationTokenResp, error) {
	return &hiveserver.TGetDelegationTokenResp{Status: statusOf(errNoTokens)}, nil
}

func (*caller) CancelDelegationToken(context.Context, *hiveserver.TCancelDelegationTokenReq) (*hiveserver.TCancelDelegationTokenResp, error) {
	return &hiveserver.TCancelDelegationTokenResp{Status: statusOf(errNoTokens)}, nil
}

func (*caller) RenewDelegationToken(context.Context, *hiveserver.TRenewDelegationTokenReq) (*hiveserver.TRenewDelegationTokenResp, error) {
	return &hiveserver.TRenewDelegationTokenResp{Status: statusOf(errNoTokens)}, nil
}
