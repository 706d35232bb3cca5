-- English stems with no stop words, since "IT" and "on call" must be found.
CREATE TEXT SEARCH DICTIONARY greenroom_stems (TEMPLATE = snowball, Language = english);
CREATE TEXT SEARCH CONFIGURATION greenroom (COPY = simple);
ALTER TEXT SEARCH CONFIGURATION greenroom ALTER MAPPING REPLACE simple WITH greenroom_stems;

-- Does to the index and to a query what SQLite's tokenizer does: Latin letters lose their accents, and capitals are
-- lowered. `lower` knows only ASCII in the C locale, and neither ICU nor `unaccent` is on every server.
CREATE FUNCTION greenroom_fold(text) RETURNS text LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
SELECT CASE WHEN octet_length($1) = length($1) THEN $1 ELSE normalize(translate(
    regexp_replace(normalize($1, NFD), '([A-Za-z])[\u0300-\u036F]+', '\1', 'g'),
    'ÆÐØÞĐĦĲĿŁŊŒŦƁƂƄƆƇƉƊƋƎƏƐƑƓƔƖƗƘƜƝƟƢƤƦƧƩƬƮƱƲƳƵƷƸƼǄǅǇǈǊǋǤǱǲǶǷȜȠȢȤȺȻȽȾɁɃɄɅɆɈɊɌɎẞ'
    'ΑΒΓΔΕΖΗΘΙΚΛΜΝΞΟΠΡΣΤΥΦΧΨΩς'
    'ЂЄЅІЈЉЊЋЏАБВГДЕЖЗИКЛМНОПРСТУФХЦЧШЩЪЫЬЭЮЯѠѢѤѦѨѪѬѮѰѲѴѸѺѼѾҀҊҌҎҐҒҔҖҘҚҜҞҠҢҤҦҨҪҬҮҰҲҴҶҸҺҼҾӀӃӅӇӉӋӍӔӘӠӨӶӺӼӾ'
    'ԱԲԳԴԵԶԷԸԹԺԻԼԽԾԿՀՁՂՃՄՅՆՇՈՉՊՋՌՍՎՏՐՑՒՓՔՕՖ',
    'æðøþđħĳŀłŋœŧɓƃƅɔƈɖɗƌǝəɛƒɠɣɩɨƙɯɲɵƣƥʀƨʃƭʈʊʋƴƶʒƹƽǆǆǉǉǌǌǥǳǳƕƿȝƞȣȥⱥȼƚⱦɂƀʉʌɇɉɋɍɏß'
    'αβγδεζηθικλμνξοπρστυφχψωσ'
    'ђєѕіјљњћџабвгдежзиклмнопрстуфхцчшщъыьэюяѡѣѥѧѩѫѭѯѱѳѵѹѻѽѿҁҋҍҏґғҕҗҙқҝҟҡңҥҧҩҫҭүұҳҵҷҹһҽҿӏӄӆӈӊӌӎӕәӡөӷӻӽӿ'
    'աբգդեզէըթժիլխծկհձղճմյնշոչպջռսվտրցւփքօֆ'
), NFC) END
$$;

-- Punctuation goes first, or a path would be one word. In scripts that have no spaces between words, each character
-- is indexed as a word; the same ranges are in subjects/fulltext.py.
ALTER TABLE records ADD COLUMN words tsvector GENERATED ALWAYS AS (to_tsvector('greenroom', regexp_replace(
    regexp_replace(
        greenroom_fold(
            question || ' ' || text || ' ' || why || ' ' || dissent || ' ' || reopen || ' ' || author || ' ' || owner
        ),
        '[[:punct:]\u00A0-\u00BF\u2000-\u2BFF\u3000-\u3004\u3008-\u303F\uFF00-\uFF0F\uFF1A-\uFF20\U0001F000-\U0001FAFF]',
        ' ', 'g'
    ),
    '[\u0E00-\u0EFF\u3040-\u30FF\u3400-\u9FFF\uAC00-\uD7AF\uF900-\uFAFF\U00020000-\U0002FFFF]', ' \& ', 'g'
))) STORED;
CREATE INDEX records_search ON records USING gin (words);
