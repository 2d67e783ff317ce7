-- Reasoning and escaped text are searched too, so every copy is indexed again.
INSERT INTO words (words) VALUES ('delete-all');
DELETE FROM indexed_parts;
UPDATE sessions SET is_indexed = 0;
