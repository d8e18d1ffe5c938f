-- A principal is USER:name, GROUP:name, ROLE:name or PUBLIC:.

-- +goose Up
CREATE TABLE skep_roles (
    name TEXT PRIMARY KEY
);

CREATE TABLE skep_role_members (
    principal TEXT NOT NULL,
    role_name TEXT NOT NULL REFERENCES skep_roles (name) ON DELETE CASCADE,
    PRIMARY KEY (principal, role_name)
);

-- The object is a database's name, a table's id, a path's URI, or empty for the catalog.
-- The last two columns end a grant together with what it is on.
CREATE TABLE skep_grants (
    principal     TEXT NOT NULL,
    kind          TEXT NOT NULL,
    object        TEXT NOT NULL,
    privilege     TEXT NOT NULL,
    database_name TEXT REFERENCES skep_databases (name) ON DELETE CASCADE,
    table_id      TEXT REFERENCES skep_tables (id) ON DELETE CASCADE,
    PRIMARY KEY (principal, kind, object, privilege)
);
CREATE INDEX skep_grants_by_table ON skep_grants (table_id);

-- Each user's groups at the last login. A view needs its owner's while the owner is away.
CREATE TABLE skep_user_groups (
    user_name  TEXT NOT NULL,
    group_name TEXT NOT NULL,
    PRIMARY KEY (user_name, group_name)
);
