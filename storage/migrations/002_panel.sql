-- A ballot is kept only while it can still be changed. What is left of it afterwards names no voter.
CREATE TABLE ballots (
    panel BIGINT NOT NULL REFERENCES panels ON DELETE CASCADE,
    voter TEXT NOT NULL,
    payload TEXT NOT NULL,
    PRIMARY KEY (panel, voter)
);
