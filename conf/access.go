package conf

import "slices"

// Keys of transports, logins and rights.
const (
	TransportMode    = "hive.server2.transport.mode"
	HTTPPort         = "hive.server2.thrift.http.port"
	HTTPPath         = "hive.server2.thrift.http.path"
	CookieAge        = "hive.server2.thrift.http.cookie.max.age"
	UseTLS           = "hive.server2.use.SSL"
	Keystore         = "hive.server2.keystore.path"
	KeystorePassword = "hive.server2.keystore.password"
	TLSCertificate   = "skep.tls.certificate.file"
	TLSKey           = "skep.tls.key.file"
	HiveShapes       = "skep.pyhive.compatible"
	SpoolPerResult   = "skep.result.spool.limit"
	SpoolTotal       = "skep.result.spool.total"

	IdleOperation      = "hive.server2.idle.operation.timeout"
	CloseOnDisconnect  = "hive.server2.close.session.on.disconnect"
	MaxMessage         = "hive.server2.thrift.max.message.size"
	LoginTimeout       = "hive.server2.thrift.login.timeout"
	MaxConnections     = "skep.limit.connections"
	MaxUserConnections = "skep.limit.connections.per.user"
	MaxUserSessions    = "hive.server2.limit.connections.per.user"
	MaxFailedLogins    = "skep.limit.failed.logins"

	Authentication    = "hive.server2.authentication"
	UserFile          = "skep.authentication.user.file"
	GroupFile         = "skep.authentication.group.file"
	LDAPURL           = "hive.server2.authentication.ldap.url"
	LDAPBase          = "hive.server2.authentication.ldap.baseDN"
	LDAPDomain        = "hive.server2.authentication.ldap.Domain"
	LDAPUserKey       = "hive.server2.authentication.ldap.guidKey"
	LDAPUserPattern   = "hive.server2.authentication.ldap.userDNPattern"
	LDAPGroupPattern  = "hive.server2.authentication.ldap.groupDNPattern"
	LDAPUserFilter    = "hive.server2.authentication.ldap.userFilter"
	LDAPGroupFilter   = "hive.server2.authentication.ldap.groupFilter"
	LDAPMemberKey     = "hive.server2.authentication.ldap.groupMembershipKey"
	LDAPGroupClass    = "hive.server2.authentication.ldap.groupClassKey"
	LDAPBindDN        = "hive.server2.authentication.ldap.binddn"
	LDAPBindPassword  = "hive.server2.authentication.ldap.bindpw"
	LDAPStartTLS      = "skep.authentication.ldap.startTLS"
	TrustedCAs        = "skep.authentication.ca.file"
	KerberosKeytab    = "hive.server2.authentication.kerberos.keytab"
	KerberosPrincipal = "hive.server2.authentication.kerberos.principal"
	SPNEGOKeytab      = "hive.server2.authentication.spnego.keytab"
	SPNEGOPrincipal   = "hive.server2.authentication.spnego.principal"
	JWKS              = "hive.server2.authentication.jwt.jwks.url"
	JWTIssuer         = "skep.authentication.jwt.issuer"
	JWTAudience       = "skep.authentication.jwt.audience"
	JWTUserClaim      = "skep.authentication.jwt.user.claim"
	JWTGroupsClaim    = "skep.authentication.jwt.groups.claim"
	// ProxyRules is followed by NAME.users, NAME.groups and NAME.hosts.
	ProxyRules = "hadoop.proxyuser."

	Authorization  = "skep.authorization.enabled"
	Administrators = "skep.authorization.admins"
	AuditFile      = "skep.audit.file"

	Discovery          = "hive.server2.support.dynamic.service.discovery"
	ZooKeeperQuorum    = "hive.zookeeper.quorum"
	ZooKeeperPort      = "hive.zookeeper.client.port"
	ZooKeeperNamespace = "hive.server2.zookeeper.namespace"
	ZooKeeperTimeout   = "hive.zookeeper.session.timeout"
	AdvertisedHost     = "skep.discovery.host"
)

var accessSettings = slices.Concat(transportSettings, limitSettings, loginSettings, rightsSettings, discoverySettings)

var transportSettings = []Setting{
	define(Static, TransportMode, Choice, "binary", "Which of the two port settings counts. The port serves both transports.", "binary", "http", "all"),
	define(Static, HTTPPort, Int, "10001", "The port to listen on when hive.server2.transport.mode is http."),
	define(Static, HTTPPath, Text, "cliservice", "The path of the HTTP transport."),
	define(Static, CookieAge, Duration, "86400s", "How long the cookie of an HTTP login is good. 0 sends none."),
	define(Static, UseTLS, Bool, "false", "Requires TLS of every connection."),
	define(Static, Keystore, Text, "", "A PKCS#12 file with the server's key and certificates."),
	define(Static, KeystorePassword, Text, "", "The password of that file."),
	define(Static, TLSCertificate, Text, "", "A PEM file with the server's certificates, in place of a keystore."),
	define(Static, TLSKey, Text, "", "A PEM file with the server's key. Unset is the file of the certificates."),
	define(Session, HiveShapes, Bool, "false", "SHOW TABLES and a failed DESCRIBE answer as Hive's do, which PyHive's SQLAlchemy dialect needs."),
}

var limitSettings = []Setting{
	define(Static, SpoolPerResult, Size, "256m", "The disk space for a result's fetched rows. Past it, the client can no longer scroll back."),
	define(Static, SpoolTotal, Size, "4g", "The disk space for the fetched rows of all results."),
	define(Static, IdleOperation, Duration, "2h", "Closes a result that no call has named for this long. 0 is never; a negative time ends running statements too."),
	define(Static, CloseOnDisconnect, Bool, "true", "A binary connection that drops closes its sessions, and stops their statements."),
	define(Static, MaxMessage, Size, "32m", "The largest message from a client."),
	define(Static, LoginTimeout, Duration, "20s", "How long a new connection has to log in."),
	define(Static, MaxConnections, Int, "10000", "The most open connections. 0 is no limit."),
	define(Static, MaxUserConnections, Int, "4000", "The most open connections of one user. 0 is no limit."),
	define(Static, MaxUserSessions, Int, "4000", "The most open sessions of one user. 0 is no limit."),
	define(Static, MaxFailedLogins, Int, "10", "The most wrong passwords a minute for one user from one address; ten times as many for all users. 0 is no limit."),
}

var loginSettings = []Setting{
	define(Static, Authentication, Text, "NONE", "NONE or NOSASL, which check nothing; or any of FILE, LDAP, KERBEROS and JWT, parted by commas."),
	define(Static, UserFile, Text, "", "For FILE: lines of user:bcrypt-hash, as thriftserver passwd and htpasswd -B write them."),
	define(Static, GroupFile, Text, "", "Lines of group: user user, which add to the groups that a login gives."),
	define(Static, LDAPURL, Text, "", "ldap:// or ldaps:// URLs, parted by spaces and tried in turn."),
	define(Static, LDAPBase, Text, "", "Where users and groups are looked for."),
	define(Static, LDAPDomain, Text, "", "Active Directory's domain: users bind as user@domain."),
	define(Static, LDAPUserKey, Text, "uid", "The attribute that holds a user's name."),
	define(Static, LDAPUserPattern, Text, "", "Users' DNs, with %s for the name, parted by colons. Unset is the guidKey directly under the baseDN."),
	define(Static, LDAPGroupPattern, Text, "", "Groups' DNs, in the same form. Unset is anywhere under the baseDN."),
	define(Static, LDAPUserFilter, Text, "", "Only these users may log in, parted by commas."),
	define(Static, LDAPGroupFilter, Text, "", "Only members of these groups may log in, parted by commas."),
	define(Static, LDAPMemberKey, Text, "member", "The attribute that lists a group's members, by DN or by name."),
	define(Static, LDAPGroupClass, Text, "groupOfNames", "The object class of groups."),
	define(Static, LDAPBindDN, Text, "", "An account that searches for users and groups. Unset, users search for themselves."),
	define(Static, LDAPBindPassword, Text, "", "That account's password."),
	define(Static, LDAPStartTLS, Bool, "false", "Starts TLS on ldap:// connections."),
	define(Static, TrustedCAs, Text, "", "A PEM file of the authorities to trust for LDAP and the JWKS. Unset is the machine's."),
	define(Static, KerberosKeytab, Text, "", "The keytab of the server's principal."),
	define(Static, KerberosPrincipal, Text, "", "The server's principal, as hive/_HOST@REALM. _HOST is any host in the keytab."),
	define(Static, SPNEGOKeytab, Text, "", "The keytab of a second principal. Unset is the first keytab."),
	define(Static, SPNEGOPrincipal, Text, "", "A second principal, such as HTTP/_HOST@REALM, which browsers ask for."),
	define(Static, JWKS, Text, "", "The https:// URL or the file of the keys that sign tokens."),
	define(Static, JWTIssuer, Text, "", "The iss that a token must have."),
	define(Static, JWTAudience, Text, "", "The aud that a token must have."),
	define(Static, JWTUserClaim, Text, "sub", "The claim that names the user."),
	define(Static, JWTGroupsClaim, Text, "groups", "The claim that lists the user's groups."),

	// To pass over one of these would let in people whom it keeps out, or send in clear what it hides.
	pin("hive.server2.authentication.ldap.customLDAPQuery", ""),
	pin("hive.server2.authentication.ldap.userSearchFilter", ""),
	pin("hive.server2.authentication.ldap.groupSearchFilter", ""),
	pin("hive.server2.authentication.ldap.userMembershipKey", ""),
	pin("hive.server2.thrift.sasl.qop", "auth", "auth-int", "auth-conf"),
	pin("hive.security.authorization.enabled", "false"),
}

var rightsSettings = []Setting{
	define(Static, Authorization, Bool, "false", "Users reach only what they own or were granted."),
	define(Static, Administrators, Text, "", "The users who may do anything, parted by commas. group:NAME is a group."),
	define(Static, AuditFile, Text, "", "Gets a JSON line for each login and statement. Unset is logs/audit.jsonl in skep.data.dir if logins are checked, and else none."),
}

var discoverySettings = []Setting{
	define(Static, Discovery, Bool, "false", "Registers the server in ZooKeeper."),
	define(Static, ZooKeeperQuorum, Text, "", "ZooKeeper's servers as HOST or HOST:PORT, parted by commas."),
	define(Static, ZooKeeperPort, Int, "2181", "The port of those that name none."),
	define(Static, ZooKeeperNamespace, Text, "hiveserver2", "The node under which servers register."),
	define(Static, ZooKeeperTimeout, Duration, "30s", "How long a dead server stays registered."),
	define(Static, AdvertisedHost, Text, "", "The host name to register. Unset is the bind host, or for 0.0.0.0 the machine's name."),
}
