-- Which message each passage of a session's line, or of a panel's context, was taken from.
CREATE TABLE excerpts (
    id $id,
    channel TEXT NOT NULL,
    message TEXT NOT NULL,
    kind TEXT NOT NULL,
    text TEXT NOT NULL,
    file TEXT NOT NULL DEFAULT '',
    session BIGINT REFERENCES sessions ON DELETE CASCADE,
    position BIGINT NOT NULL DEFAULT 0,
    panel BIGINT REFERENCES panels ON DELETE CASCADE
);
CREATE INDEX excerpts_of_message ON excerpts (channel, message);
CREATE INDEX excerpts_of_session ON excerpts (session, position);
CREATE INDEX excerpts_of_panel ON excerpts (panel);

-- Format 1 kept no sources. A row with no message marks each of its sessions and panels, which are searched by time.
INSERT INTO excerpts (channel, message, kind, text, session)
SELECT channel, '', 'said', '', id FROM sessions JOIN conversations ON key = conversation;
INSERT INTO excerpts (channel, message, kind, text, panel)
SELECT channel, '', 'said', '', id FROM panels JOIN conversations ON key = origin;

-- The messages that a conversation's running work has read. A `version` is a checksum.
CREATE TABLE readings (
    conversation TEXT NOT NULL,
    message TEXT NOT NULL,
    version TEXT NOT NULL,
    PRIMARY KEY (conversation, message, version)
);
CREATE INDEX readings_of_message ON readings (message);

-- Recent edits and deletions, without their text. A deleted message has an empty `version`.
CREATE TABLE revisions (
    channel TEXT NOT NULL,
    message TEXT NOT NULL,
    version TEXT NOT NULL,
    changed_at DOUBLE PRECISION NOT NULL,
    noticed_at DOUBLE PRECISION NOT NULL,
    PRIMARY KEY (channel, message)
);
CREATE INDEX revisions_by_age ON revisions (channel, noticed_at);
