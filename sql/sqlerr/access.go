package sqlerr

// The classes of authorisation, which Spark does not have.
var (
	InsufficientPermissions = Class{"INSUFFICIENT_PERMISSIONS", "42501"}
	RoleAlreadyExists       = Class{"ROLE_ALREADY_EXISTS", "42710"}
	RoleNotFound            = Class{"ROLE_NOT_FOUND", "42704"}
	InvalidGrant            = Class{"INVALID_GRANT", "0LP01"}
)
