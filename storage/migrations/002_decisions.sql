-- A row of `records` with an author is a decision. A number or a time of 0 means that there is none.
ALTER TABLE records ADD COLUMN why TEXT NOT NULL DEFAULT '';
ALTER TABLE records ADD COLUMN dissent TEXT NOT NULL DEFAULT '';
ALTER TABLE records ADD COLUMN reopen TEXT NOT NULL DEFAULT '';
ALTER TABLE records ADD COLUMN superseded_by BIGINT NOT NULL DEFAULT 0;
ALTER TABLE records ADD COLUMN conversation TEXT NOT NULL DEFAULT '';
ALTER TABLE records ADD COLUMN author_id TEXT NOT NULL DEFAULT '';
ALTER TABLE records ADD COLUMN owner TEXT NOT NULL DEFAULT '';
ALTER TABLE records ADD COLUMN owner_id TEXT NOT NULL DEFAULT '';
ALTER TABLE records ADD COLUMN review_at DOUBLE PRECISION NOT NULL DEFAULT 0;
ALTER TABLE records ADD COLUMN outcome TEXT NOT NULL DEFAULT '';
ALTER TABLE records ADD COLUMN outcome_at DOUBLE PRECISION NOT NULL DEFAULT 0;
ALTER TABLE records ADD COLUMN second_look BIGINT NOT NULL DEFAULT 0;
-- Sharing makes a copy that holds only what may travel. Its audience is the workspace, and its channel the original's.
ALTER TABLE records ADD COLUMN copy_of BIGINT NOT NULL DEFAULT 0;
UPDATE records SET conversation = COALESCE((SELECT conversation FROM panels WHERE panels.id = records.panel), '')
WHERE author <> '';
CREATE INDEX records_standing ON records (audience, id) WHERE author <> '' AND superseded_by = 0;
CREATE INDEX records_advice ON records (audience, id) WHERE author = '';
CREATE INDEX records_superseded ON records (superseded_by) WHERE superseded_by > 0;
CREATE INDEX records_copies ON records (copy_of) WHERE copy_of > 0;
CREATE INDEX records_second_looks ON records (second_look) WHERE second_look > 0;

CREATE TABLE notes (
    id $id,
    channel TEXT NOT NULL,
    audience TEXT NOT NULL,
    text TEXT NOT NULL,
    author TEXT NOT NULL,
    at DOUBLE PRECISION NOT NULL,
    verdict TEXT NOT NULL,
    point TEXT NOT NULL
);
CREATE INDEX notes_of_audience ON notes (audience, id);
CREATE INDEX notes_of_channel ON notes (channel);

-- Lines that a decision rests on. `path` and the line numbers are as of the commit `anchor`, and `seen` is the last
-- head that was looked at. `change` is JSON, and empty until a commit has changed the lines.
CREATE TABLE watches (
    id $id,
    decision BIGINT NOT NULL REFERENCES records ON DELETE CASCADE,
    repository TEXT NOT NULL,
    cited TEXT NOT NULL,
    url TEXT NOT NULL,
    claim TEXT NOT NULL,
    anchor TEXT NOT NULL,
    seen TEXT NOT NULL,
    path TEXT NOT NULL,
    first_line BIGINT NOT NULL,
    last_line BIGINT NOT NULL,
    change TEXT NOT NULL DEFAULT '',
    is_told BIGINT NOT NULL DEFAULT 0,
    is_on BIGINT NOT NULL DEFAULT 1
);
CREATE INDEX watches_of_decision ON watches (decision);
CREATE INDEX watches_live ON watches (repository, id) WHERE is_on = 1 AND change = '';

CREATE TABLE watch_notices (
    channel TEXT PRIMARY KEY,
    at DOUBLE PRECISION NOT NULL
);

CREATE TABLE watched_repositories (
    name TEXT PRIMARY KEY,
    checked_at DOUBLE PRECISION NOT NULL
);
