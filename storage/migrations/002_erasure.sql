-- `forget` finds a channel's rows without reading any other's.
CREATE INDEX outbox_of_conversation ON outbox (conversation);
CREATE INDEX memos_of_channel ON memos (channel);
CREATE INDEX checkpoints_of_channel ON checkpoints (channel);
CREATE INDEX records_of_channel ON records (channel);
CREATE INDEX calls_naming_someone ON calls (channel) WHERE person <> '';
