-- A queued task with a due time waits for it. A name lets it be moved or withdrawn.
ALTER TABLE errands ADD COLUMN due_at DOUBLE PRECISION;
ALTER TABLE errands ADD COLUMN name TEXT;
CREATE UNIQUE INDEX errands_by_name ON errands (conversation, name) WHERE name IS NOT NULL;
