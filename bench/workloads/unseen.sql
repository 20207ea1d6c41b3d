-- Works on text, with window functions, a trigger, upserts and JSON.
CREATE TABLE words (word TEXT PRIMARY KEY, uses INTEGER) WITHOUT ROWID;
CREATE TABLE changes (word TEXT, note TEXT);
CREATE TRIGGER log AFTER UPDATE ON words BEGIN
    INSERT INTO changes VALUES (new.word, json_object('uses', new.uses, 'upper', upper(new.word)));
END;
WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 100000)
INSERT INTO words SELECT printf('%x-%s', i * i % 30011, char(97 + i % 3)), 1 FROM n WHERE true
ON CONFLICT DO UPDATE SET uses = uses + 1;
SELECT count(*), sum(json_extract(note, '$.uses')) FROM changes WHERE word LIKE '%a%' OR word GLOB '*[0-4]-b';
SELECT sum(place * running % 1000) FROM (
    SELECT rank() OVER (PARTITION BY substr(word, 1, 1) ORDER BY uses, word) AS place,
           sum(uses) OVER (ORDER BY word ROWS 20 PRECEDING) AS running
    FROM words);
SELECT length(group_concat(replace(word, '-', ', '))) FROM words;
