-- What Hive's protocol says of a partition besides its values and its location, as JSON.

-- +goose Up
ALTER TABLE skep_partitions ADD COLUMN hive TEXT NOT NULL DEFAULT 'null';
