-- Runs on SQLite and PostgreSQL alike. $id is each one's self-numbering key.
-- Times are seconds since the epoch, money is millionths of a dollar, and a `payload` is JSON.

CREATE TABLE conversations (
    key TEXT PRIMARY KEY,
    channel TEXT NOT NULL,
    platform TEXT NOT NULL,
    place TEXT NOT NULL,
    epoch BIGINT NOT NULL DEFAULT 0,
    due_at DOUBLE PRECISION,
    gathering BIGINT NOT NULL DEFAULT 0,
    behind_since DOUBLE PRECISION,
    read_up_to TEXT NOT NULL DEFAULT '',
    partner TEXT NOT NULL DEFAULT '',
    reset_at DOUBLE PRECISION NOT NULL DEFAULT 0
);
CREATE INDEX conversations_due ON conversations (due_at) WHERE due_at IS NOT NULL;
CREATE INDEX conversations_behind ON conversations (behind_since) WHERE behind_since IS NOT NULL;
CREATE INDEX conversations_of_channel ON conversations (channel);

CREATE TABLE channels (
    key TEXT PRIMARY KEY,
    soul TEXT NOT NULL DEFAULT '',
    muted BIGINT NOT NULL DEFAULT 0,
    repository TEXT
);

CREATE TABLE visits (
    channel TEXT NOT NULL,
    person TEXT NOT NULL,
    at DOUBLE PRECISION NOT NULL,
    PRIMARY KEY (channel, person)
);

CREATE TABLE inbox (
    id $id,
    conversation TEXT NOT NULL,
    event TEXT NOT NULL,
    payload TEXT NOT NULL,
    sent_at DOUBLE PRECISION NOT NULL,
    consumer TEXT,
    UNIQUE (conversation, event)
);
CREATE INDEX inbox_pending ON inbox (conversation, sent_at, id) WHERE consumer IS NULL;

CREATE TABLE outbox (
    id $id,
    conversation TEXT NOT NULL,
    lane TEXT NOT NULL,
    key TEXT NOT NULL,
    name TEXT UNIQUE,
    payload TEXT NOT NULL,
    draft TEXT NOT NULL,
    panel BIGINT NOT NULL,
    receipt TEXT NOT NULL,
    state TEXT NOT NULL,
    revision BIGINT NOT NULL DEFAULT 0,
    shown_revision BIGINT NOT NULL DEFAULT 0,
    message_ids TEXT NOT NULL DEFAULT '[]',
    queued_at DOUBLE PRECISION NOT NULL,
    tried_at DOUBLE PRECISION NOT NULL DEFAULT 0,
    not_before DOUBLE PRECISION NOT NULL DEFAULT 0
);
CREATE INDEX outbox_pending ON outbox (lane, id) WHERE state IN ('new', 'sending');
CREATE INDEX outbox_unsent ON outbox (conversation, state) WHERE state <> 'sent';

CREATE TABLE posted (
    id $id,
    conversation TEXT NOT NULL,
    message TEXT NOT NULL,
    outbox BIGINT NOT NULL REFERENCES outbox ON DELETE CASCADE,
    part BIGINT NOT NULL,
    sent_at DOUBLE PRECISION NOT NULL,
    UNIQUE (conversation, message)
);
CREATE INDEX posted_in_order ON posted (conversation, sent_at, id);
CREATE INDEX posted_of_outbox ON posted (outbox);

CREATE TABLE questions (
    id $id,
    conversation TEXT NOT NULL,
    payload TEXT NOT NULL,
    typed_until DOUBLE PRECISION NOT NULL,
    asked_at DOUBLE PRECISION NOT NULL
);
CREATE INDEX questions_open ON questions (conversation, typed_until);

CREATE TABLE errands (
    id $id,
    conversation TEXT NOT NULL,
    payload TEXT NOT NULL,
    failed_at DOUBLE PRECISION
);
CREATE INDEX errands_of_conversation ON errands (conversation, id);

CREATE TABLE identities (
    digest TEXT PRIMARY KEY,
    text TEXT NOT NULL
);

CREATE TABLE sessions (
    id $id,
    conversation TEXT NOT NULL,
    identity TEXT NOT NULL,
    flourished BIGINT NOT NULL DEFAULT 0,
    active_at DOUBLE PRECISION NOT NULL
);
CREATE INDEX sessions_of_conversation ON sessions (conversation, id);

CREATE TABLE session_lines (
    session BIGINT NOT NULL REFERENCES sessions ON DELETE CASCADE,
    position BIGINT NOT NULL,
    role TEXT NOT NULL,
    text TEXT NOT NULL,
    sent_at DOUBLE PRECISION NOT NULL,
    shown TEXT NOT NULL,
    soul TEXT NOT NULL,
    PRIMARY KEY (session, position)
);

CREATE TABLE panels (
    id $id,
    origin TEXT NOT NULL,
    conversation TEXT NOT NULL,
    identity TEXT NOT NULL,
    phase TEXT NOT NULL,
    finished BIGINT NOT NULL DEFAULT 0,
    opening TEXT NOT NULL DEFAULT '',
    updated_at DOUBLE PRECISION NOT NULL
);
CREATE INDEX panels_of_conversation ON panels (conversation, finished, id);
CREATE INDEX panels_of_origin ON panels (origin, id);

CREATE TABLE panel_entries (
    panel BIGINT NOT NULL REFERENCES panels ON DELETE CASCADE,
    position BIGINT NOT NULL,
    payload TEXT NOT NULL,
    PRIMARY KEY (panel, position)
);

CREATE TABLE memos (
    id $id,
    channel TEXT NOT NULL,
    audience TEXT NOT NULL,
    persona TEXT NOT NULL,
    panel BIGINT NOT NULL,
    drift BIGINT NOT NULL,
    payload TEXT NOT NULL,
    at DOUBLE PRECISION NOT NULL
);
CREATE INDEX memos_of_persona ON memos (audience, persona, panel);

CREATE TABLE checkpoints (
    id $id,
    channel TEXT NOT NULL,
    audience TEXT NOT NULL,
    persona TEXT NOT NULL,
    panel BIGINT NOT NULL,
    text TEXT NOT NULL
);
CREATE INDEX checkpoints_of_persona ON checkpoints (audience, persona, id);

CREATE TABLE records (
    id $id,
    channel TEXT NOT NULL,
    audience TEXT NOT NULL,
    panel BIGINT NOT NULL,
    question TEXT NOT NULL,
    text TEXT NOT NULL,
    author TEXT NOT NULL,
    link TEXT NOT NULL,
    at DOUBLE PRECISION NOT NULL
);
CREATE INDEX records_of_audience ON records (audience, id);
CREATE INDEX records_of_panel ON records (panel);

CREATE TABLE calls (
    id $id,
    day TEXT NOT NULL,
    channel TEXT NOT NULL,
    person TEXT NOT NULL,
    panel BIGINT NOT NULL,
    purpose TEXT NOT NULL,
    model TEXT NOT NULL,
    cost BIGINT NOT NULL,
    settled BIGINT NOT NULL DEFAULT 0,
    input_tokens BIGINT NOT NULL DEFAULT 0,
    output_tokens BIGINT NOT NULL DEFAULT 0,
    cache_read_tokens BIGINT NOT NULL DEFAULT 0,
    cache_write_tokens BIGINT NOT NULL DEFAULT 0,
    web_searches BIGINT NOT NULL DEFAULT 0
);
CREATE INDEX calls_of_channel ON calls (channel, day);
CREATE INDEX calls_of_panel ON calls (panel) WHERE panel <> 0;

CREATE TABLE spending (
    scope TEXT NOT NULL,
    day TEXT NOT NULL,
    cost BIGINT NOT NULL,
    PRIMARY KEY (scope, day)
);

CREATE TABLE replies (
    conversation TEXT NOT NULL,
    job TEXT NOT NULL,
    request TEXT NOT NULL,
    payload TEXT NOT NULL,
    PRIMARY KEY (conversation, job, request)
);

CREATE TABLE logins (
    id $id,
    platform TEXT NOT NULL,
    at DOUBLE PRECISION NOT NULL
);
