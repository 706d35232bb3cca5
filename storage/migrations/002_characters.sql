-- Souls and personas that were made in chat.
CREATE TABLE characters (
    id $id,
    channel TEXT NOT NULL,
    audience TEXT NOT NULL,
    kind TEXT NOT NULL,
    name TEXT NOT NULL,
    maker TEXT NOT NULL,
    offered_to TEXT,
    payload TEXT NOT NULL
);
CREATE UNIQUE INDEX characters_by_name ON characters (audience, kind, name);
CREATE INDEX characters_of_channel ON characters (channel);
CREATE INDEX characters_on_offer ON characters (offered_to) WHERE offered_to IS NOT NULL;
