CREATE FUNCTION refuse_memo_update() RETURNS trigger LANGUAGE plpgsql AS
'BEGIN RAISE EXCEPTION ''memos are append-only''; END';

CREATE TRIGGER memos_are_never_updated BEFORE UPDATE ON memos
FOR EACH ROW EXECUTE FUNCTION refuse_memo_update();
