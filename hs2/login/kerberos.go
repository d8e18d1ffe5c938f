package login

import (
	"crypto/sha256"
	"encoding/asn1"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/jcmturner/gokrb5/v8/crypto"
	"github.com/jcmturner/gokrb5/v8/gssapi"
	"github.com/jcmturner/gokrb5/v8/iana"
	"github.com/jcmturner/gokrb5/v8/iana/asnAppTag"
	"github.com/jcmturner/gokrb5/v8/iana/errorcode"
	"github.com/jcmturner/gokrb5/v8/iana/flags"
	"github.com/jcmturner/gokrb5/v8/iana/keyusage"
	"github.com/jcmturner/gokrb5/v8/iana/msgtype"
	"github.com/jcmturner/gokrb5/v8/keytab"
	"github.com/jcmturner/gokrb5/v8/messages"
	"github.com/jcmturner/gokrb5/v8/spnego"
	"github.com/jcmturner/gokrb5/v8/types"

	"skep/conf"
)

const clockSkew = 5 * time.Minute

// kerberos accepts tickets for the server's principals. It never talks to the KDC.
type kerberos struct {
	settings conf.Settings
	seen     expiring[[32]byte, int] // authenticators, each good once
}

func newKerberos(settings conf.Settings) (*kerberos, error) {
	if err := required(settings, conf.KerberosKeytab, conf.KerberosPrincipal); err != nil {
		return nil, err
	}
	k := &kerberos{settings: settings}
	_, err := k.keys()
	return k, err
}

// keys reads the keytabs anew, so that keys can be changed, and keeps only the server's principals.
func (k *kerberos) keys() (*keytab.Keytab, error) {
	kept, path := keytab.New(), k.settings.Get(conf.KerberosKeytab)
	for _, key := range []string{conf.KerberosPrincipal, conf.SPNEGOPrincipal} {
		if second := k.settings.Get(conf.SPNEGOKeytab); key == conf.SPNEGOPrincipal && second != "" {
			path = second
		}
		principal, before := k.settings.Get(key), len(kept.Entries)
		if principal == "" {
			continue
		}
		all, err := keytab.Load(path)
		if _, unreadable := errors.AsType[*fs.PathError](err); unreadable {
			return nil, err
		} else if err != nil {
			return nil, fmt.Errorf("%s is no keytab", path) // the library's message quotes the file
		}
		name, realm := types.ParseSPNString(principal)
		sameOrAnyHost := func(want, got string) bool { return want == got || want == "_HOST" }
		for _, entry := range all.Entries {
			if entry.Principal.Realm == realm && slices.EqualFunc(name.NameString, entry.Principal.Components, sameOrAnyHost) {
				kept.Entries = append(kept.Entries, entry)
			}
		}
		if len(kept.Entries) == before {
			return nil, fmt.Errorf("%s has no key for %s", path, principal)
		}
	}
	return kept, nil
}

// accepted is a ticket that has passed.
type accepted struct {
	who      *Identity
	reply    []byte // proves the server to a client that asked for that
	key      types.EncryptionKey
	sequence uint64
}

// accept checks the first token of RFC 4121.
func (k *kerberos) accept(token []byte, address string) (*accepted, error) {
	var parsed spnego.KRB5Token
	if parsed.Unmarshal(token) != nil || !parsed.IsAPReq() {
		return nil, refuse("that is no Kerberos ticket")
	}
	keys, err := k.keys()
	if err != nil {
		return nil, err
	}
	req := &parsed.APReq
	if ok, err := req.Verify(keys, clockSkew, types.HostAddressFromNetIP(net.ParseIP(hostOf(address))), nil); !ok {
		return nil, &Refusal{Told: ticketFault(err), Cause: err}
	}
	if k.seen.update(sha256.Sum256(req.EncryptedAuthenticator.Cipher), 2*clockSkew, func(n int) int { return n + 1 }) > 1 {
		return nil, refuse("that Kerberos token has been used before")
	}
	// The name is the ticket's: the client writes the authenticator's realm itself.
	ticket := req.Ticket.DecryptedEncPart
	a := &accepted{who: &Identity{Expires: ticket.EndTime}, key: ticket.Key, sequence: uint64(uint32(req.Authenticator.SeqNumber))}
	if a.who.User = ticket.CName.PrincipalNameString() + "@" + ticket.CRealm; ticket.CRealm == req.Ticket.Realm {
		a.who.User, _, _ = strings.Cut(ticket.CName.PrincipalNameString(), "/")
	}
	if subkey := req.Authenticator.SubKey; len(subkey.KeyValue) > 0 {
		a.key = subkey
	}
	if len(req.APOptions.Bytes) > 0 && types.IsFlagSet(&req.APOptions, flags.APOptionMutualRequired) {
		if a.reply, err = replyTo(req, a.sequence); err != nil {
			return nil, err
		}
	}
	return a, checkName(a.who.User)
}

func ticketFault(err error) string {
	fault, _ := errors.AsType[messages.KRBError](err)
	switch fault.ErrorCode {
	case errorcode.KRB_AP_ERR_TKT_EXPIRED:
		return "the Kerberos ticket has expired; run kinit"
	case errorcode.KRB_AP_ERR_SKEW, errorcode.KRB_AP_ERR_TKT_NYV:
		return "the clocks of the client and the server differ too much"
	default:
		return "the Kerberos ticket is not for this server's principal and key"
	}
}

func application[T any](tag int, value T) ([]byte, error) {
	return asn1.MarshalWithParams(value, fmt.Sprintf("application,explicit,tag:%d", tag))
}

// replyTo returns the token that holds an AP-REP, which the library can only read.
func replyTo(req *messages.APReq, sequence uint64) ([]byte, error) {
	part, err := application(asnAppTag.EncAPRepPart, messages.EncAPRepPart{
		CTime: req.Authenticator.CTime, Cusec: req.Authenticator.Cusec, SequenceNumber: int64(sequence),
	})
	if err != nil {
		return nil, err
	}
	sealed, err := crypto.GetEncryptedData(part, req.Ticket.DecryptedEncPart.Key, keyusage.AP_REP_ENCPART, 0)
	if err != nil {
		return nil, err
	}
	reply, err := application(asnAppTag.APREP, messages.APRep{PVNO: iana.PVNO, MsgType: msgtype.KRB_AP_REP, EncPart: sealed})
	if err != nil {
		return nil, err
	}
	mechanism, err := asn1.Marshal(asn1.ObjectIdentifier(gssapi.OIDKRB5.OID()))
	if err != nil {
		return nil, err
	}
	return asn1.Marshal(asn1.RawValue{Class: asn1.ClassApplication, IsCompound: true, Bytes: slices.Concat(mechanism, []byte{2, 0}, reply)})
}

// negotiate takes the token of HTTP's Negotiate: SPNEGO, or from Hive's driver a bare Kerberos one.
func (k *kerberos) negotiate(token []byte, address string) (who *Identity, reply []byte, err error) {
	var outer spnego.SPNEGOToken
	wrapped := outer.Unmarshal(token) == nil && len(outer.NegTokenInit.MechTypes) > 0
	if wrapped {
		token = outer.NegTokenInit.MechTokenBytes
	}
	a, err := k.accept(token, address)
	if err != nil {
		return nil, nil, err
	} else if !wrapped {
		return a.who, a.reply, nil
	}
	reply, err = (&spnego.NegTokenResp{SupportedMech: outer.NegTokenInit.MechTypes[0], ResponseToken: a.reply}).Marshal()
	return a.who, reply, err
}

// TakesKerberos reports whether GSSAPI may be called.
func (g *Gate) TakesKerberos() bool { return g.kerberos != nil }

// GSSAPI is the server's side of RFC 4752, from the client's first token. exchange sends a challenge and returns the response.
func (g *Gate) GSSAPI(address string, token []byte, exchange func([]byte) ([]byte, error)) (*Identity, error) {
	a, err := g.kerberos.accept(token, address)
	if err != nil {
		return g.conclude("KERBEROS", address, "", nil, err)
	}
	if err := a.agreeOnNoLayer(exchange); err != nil {
		return g.conclude("KERBEROS", address, a.who.User, nil, &Refusal{
			Told: "the GSSAPI exchange failed; this server offers only the protection auth, with AES keys", Cause: err,
		})
	}
	return g.conclude("KERBEROS", address, "", a.who, g.addDirectoryGroups(a.who))
}

func (a *accepted) agreeOnNoLayer(exchange func([]byte) ([]byte, error)) error {
	if a.reply != nil {
		if _, err := exchange(a.reply); err != nil {
			return err
		}
	}
	const fromAcceptor, noLayer = 1, 1
	offer := gssapi.WrapToken{Flags: fromAcceptor, SndSeqNum: a.sequence, Payload: []byte{noLayer, 0, 0, 0}}
	if err := offer.SetCheckSum(a.key, keyusage.GSSAPI_ACCEPTOR_SEAL); err != nil {
		return err
	}
	offer.EC = uint16(len(offer.CheckSum))
	challenge, err := offer.Marshal()
	if err != nil {
		return err
	}
	response, err := exchange(challenge)
	if err != nil {
		return err
	}
	var choice gssapi.WrapToken
	if err := choice.Unmarshal(response, false); err != nil {
		return err
	}
	// Windows rotates what follows the header.
	if body := response[gssapi.HdrLen:]; len(body) > 0 {
		by := int(choice.RRC) % len(body)
		copy(body, slices.Concat(body[by:], body[:by]))
	}
	if ok, _ := choice.Verify(a.key, keyusage.GSSAPI_INITIATOR_SEAL); !ok {
		return errors.New("the client's last token has a wrong checksum")
	}
	if len(choice.Payload) < 4 || choice.Payload[0] != noLayer {
		return errors.New("the client chose a security layer that was not offered")
	}
	return nil
}
