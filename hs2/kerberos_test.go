package hs2

import (
	"bufio"
	"encoding/base64"
	"net"
	"testing"
	"time"

	krb "github.com/jcmturner/gokrb5/v8/client"
	"github.com/jcmturner/gokrb5/v8/config"
	"github.com/jcmturner/gokrb5/v8/crypto"
	"github.com/jcmturner/gokrb5/v8/gssapi"
	"github.com/jcmturner/gokrb5/v8/iana/flags"
	"github.com/jcmturner/gokrb5/v8/iana/keyusage"
	"github.com/jcmturner/gokrb5/v8/keytab"
	"github.com/jcmturner/gokrb5/v8/messages"
	"github.com/jcmturner/gokrb5/v8/spnego"
	"github.com/jcmturner/gokrb5/v8/types"

	"skep/conf"
	"skep/hs2/client"
	"skep/hs2/peertest"
	"skep/hs2/transport"
)

// overGSSAPI is the client's side of RFC 4752, with mutual authentication. It returns the user, or the refusal.
func overGSSAPI(t *testing.T, address string, token []byte, key types.EncryptionKey, layer byte) string {
	conn, err := net.Dial("tcp", address)
	must(t, err)
	defer conn.Close()
	_, err = conn.Write([]byte("\x01\x00\x00\x00\x06GSSAPI"))
	must(t, err)
	framed := transport.Framed(bufio.NewReader(conn), conn, 1<<40)
	proof, err := framed.Challenge(token)
	if err != nil {
		return err.Error()
	}
	var reply spnego.KRB5Token
	must(t, reply.Unmarshal(proof))
	part, err := crypto.DecryptEncPart(reply.APRep.EncPart, key, keyusage.AP_REP_ENCPART)
	must(t, err)
	must(t, new(messages.EncAPRepPart).Unmarshal(part))

	challenge, err := framed.Challenge(nil)
	must(t, err)
	var offer gssapi.WrapToken
	must(t, offer.Unmarshal(challenge, true))
	_, err = offer.Verify(key, keyusage.GSSAPI_ACCEPTOR_SEAL)
	must(t, err)
	choice, err := gssapi.NewInitiatorWrapToken([]byte{layer, 0, 0, 0}, key)
	must(t, err)
	response, err := choice.Marshal()
	must(t, err)
	if _, err := framed.Challenge(response); err != nil {
		return err.Error()
	}
	p := &peer{TCLIServiceClient: thriftClient(framed)}
	must(t, p.open(t, client.Options{User: "root"}))
	return p.user(t)
}

func overNegotiate(t *testing.T, address string, token []byte) string {
	p, _ := overHTTP(t, address, nil, "Negotiate "+base64.StdEncoding.EncodeToString(token))
	if err := p.open(t, client.Options{}); err != nil {
		return err.Error()
	}
	return p.user(t) // by the cookie, since the token is spent
}

func TestKerberosLogins(t *testing.T) {
	kdc := peertest.Kerberos(t)
	serverKeys := kdc.Keytab(t, "hive/localhost", "HTTP/localhost", "other/localhost")
	_, address := serve(t, conf.Authentication+"=KERBEROS", conf.KerberosKeytab+"="+serverKeys,
		conf.KerberosPrincipal+"=hive/_HOST@TEST", conf.SPNEGOPrincipal+"=HTTP/localhost@TEST")
	realm, err := config.NewFromString(kdc.Config)
	must(t, err)
	userKeys, err := keytab.Load(kdc.Keytab(t, "ana"))
	must(t, err)
	user := krb.NewWithKeytab("ana", "TEST", userKeys, realm, krb.DisablePAFXFAST(true))
	must(t, user.Login())
	defer user.Destroy()
	tokenOf := func(ticket messages.Ticket, key types.EncryptionKey, err error) ([]byte, types.EncryptionKey) {
		must(t, err)
		token, err := spnego.NewKRB5TokenAPREQ(user, ticket, key, nil, []int{flags.APOptionMutualRequired})
		must(t, err)
		data, err := token.Marshal()
		must(t, err)
		return data, key
	}

	token, key := tokenOf(user.GetServiceTicket("hive/localhost"))
	expect(t, overGSSAPI(t, address, token, key, 1), "ana")
	contains(t, overGSSAPI(t, address, token, key, 1), "used before")
	token, key = tokenOf(user.GetServiceTicket("hive/localhost"))
	contains(t, overGSSAPI(t, address, token, key, 4), "only the protection auth")
	token, _ = tokenOf(user.GetServiceTicket("hive/localhost"))
	expect(t, overNegotiate(t, address, token), "ana")
	wrapped, err := spnego.SPNEGOClient(user, "HTTP/localhost").InitSecContext()
	must(t, err)
	token, err = wrapped.Marshal()
	must(t, err)
	expect(t, overNegotiate(t, address, token), "ana")

	// The KDC issues no ticket that has expired, or that is of another realm, so the test seals those itself.
	keys, err := keytab.Load(serverKeys)
	must(t, err)
	seal := func(realm string, end time.Time) ([]byte, types.EncryptionKey) {
		start, service := end.Add(-time.Hour), types.NewPrincipalName(1, "hive/localhost")
		return tokenOf(messages.NewTicket(user.Credentials.CName(), realm, service, "TEST", types.NewKrbFlags(), keys, key.KeyType, 0, start, start, end, end))
	}
	token, key = seal("OTHER", time.Now().UTC().Add(time.Hour))
	expect(t, overGSSAPI(t, address, token, key, 1), "ana@OTHER")
	expired, _ := seal("TEST", time.Now().UTC().Add(-time.Hour))
	misdirected, _ := tokenOf(user.GetServiceTicket("other/localhost"))
	for reason, token := range map[string][]byte{"has expired": expired, "not for this server": misdirected, "no Kerberos ticket": nil} {
		contains(t, overGSSAPI(t, address, token, key, 1), reason)
		contains(t, overNegotiate(t, address, token), "401")
	}
	logsIn(t, address, "ana", "x", ":takes only Kerberos")
}
