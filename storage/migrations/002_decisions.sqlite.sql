-- In scripts that have no spaces between words, each character is indexed as a word. The same ranges are in
-- subjects/fulltext.py. The audience is one word too, so that a search never walks through another's matches.
CREATE VIEW record_words AS
SELECT id, hex(audience) AS audience, CASE WHEN whole NOT GLOB '*' || unspaced || '*' THEN whole ELSE (
    -- Finding a text's nth character takes n steps, so it is cut into pieces first.
    WITH RECURSIVE pieces (piece, rest) AS (
        SELECT '', whole UNION ALL SELECT substr(rest, 1, 100), substr(rest, 101) FROM pieces WHERE rest <> ''
    )
    SELECT group_concat((
        WITH RECURSIVE letters (letter, rest) AS (
            SELECT '', piece UNION ALL SELECT substr(rest, 1, 1), substr(rest, 2) FROM letters WHERE rest <> ''
        )
        SELECT group_concat(CASE WHEN letter GLOB unspaced THEN ' ' || letter || ' ' ELSE letter END, '') FROM letters
    ), '') FROM pieces
) END AS words
FROM (
    SELECT id, audience,
        question || ' ' || text || ' ' || why || ' ' || dissent || ' ' || reopen || ' ' || author || ' ' || owner AS whole,
        '[' || char(0x0E00, 45, 0x0EFF, 0x3040, 45, 0x30FF, 0x3400, 45, 0x9FFF, 0xAC00, 45, 0xD7AF, 0xF900, 45, 0xFAFF,
        0x20000, 45, 0x2FFFF) || ']' AS unspaced
    FROM records
);

CREATE VIRTUAL TABLE records_search USING fts5 (audience, words, tokenize = 'porter unicode61 remove_diacritics 2');
INSERT INTO records_search (rowid, audience, words) SELECT id, audience, words FROM record_words;

CREATE TRIGGER records_are_indexed AFTER INSERT ON records
BEGIN
    INSERT INTO records_search (rowid, audience, words) SELECT id, audience, words FROM record_words WHERE id = new.id;
END;

CREATE TRIGGER records_are_reindexed AFTER UPDATE OF question, text, why, dissent, reopen, owner ON records
WHEN (new.question, new.text, new.why, new.dissent, new.reopen, new.owner)
    <> (old.question, old.text, old.why, old.dissent, old.reopen, old.owner)
BEGIN
    UPDATE records_search SET words = (SELECT words FROM record_words WHERE id = new.id) WHERE rowid = new.id;
END;

CREATE TRIGGER records_are_unindexed AFTER DELETE ON records
BEGIN
    DELETE FROM records_search WHERE rowid = old.id;
END;
