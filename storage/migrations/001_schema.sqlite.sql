CREATE TRIGGER memos_are_never_updated BEFORE UPDATE ON memos
BEGIN
    SELECT RAISE(ABORT, 'memos are append-only');
END;
