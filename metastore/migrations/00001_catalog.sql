-- One text serves Postgres and SQLite. Names are lower case, times are milliseconds from the epoch,
-- and each definition is JSON as the package's types spell it.

-- +goose Up
CREATE TABLE skep_databases (
    name       TEXT PRIMARY KEY,
    definition TEXT NOT NULL
);

-- Tables and views share one namespace. The id survives a rename, and is never used again.
CREATE TABLE skep_tables (
    id            TEXT PRIMARY KEY,
    database_name TEXT NOT NULL REFERENCES skep_databases (name) ON DELETE CASCADE,
    name          TEXT NOT NULL,
    location      TEXT NOT NULL,
    definition    TEXT NOT NULL,
    UNIQUE (database_name, name)
);

-- The name is Hive's: year=2025/region=a%2Fb. An empty location is that folder in the table's.
-- The sort key orders partitions as the typed values of their leading columns do.
CREATE TABLE skep_partitions (
    table_id   TEXT NOT NULL REFERENCES skep_tables (id) ON DELETE CASCADE,
    name       TEXT NOT NULL,
    location   TEXT NOT NULL,
    created_ms BIGINT NOT NULL,
    sort_key   BYTEA NOT NULL,
    PRIMARY KEY (table_id, name)
);
CREATE INDEX skep_partitions_by_value ON skep_partitions (table_id, sort_key);
CREATE INDEX skep_partitions_elsewhere ON skep_partitions (location) WHERE location <> '';

CREATE TABLE skep_functions (
    database_name TEXT NOT NULL REFERENCES skep_databases (name) ON DELETE CASCADE,
    name          TEXT NOT NULL,
    definition    TEXT NOT NULL,
    PRIMARY KEY (database_name, name)
);

-- A write, from its first staged file until the files that it replaced are deleted.
CREATE TABLE skep_commits (
    id         TEXT PRIMARY KEY,
    location   TEXT NOT NULL,
    server_id  TEXT NOT NULL,
    state      TEXT NOT NULL,
    changed_ms BIGINT NOT NULL,
    moves      TEXT NOT NULL
);
CREATE INDEX skep_commits_by_location ON skep_commits (location);

-- The running servers, so that one can tell an abandoned write from a slow one.
CREATE TABLE skep_servers (
    id         TEXT PRIMARY KEY,
    host       TEXT NOT NULL,
    pid        BIGINT NOT NULL,
    seen_ms    BIGINT NOT NULL,
    reading_ms BIGINT NOT NULL
);
