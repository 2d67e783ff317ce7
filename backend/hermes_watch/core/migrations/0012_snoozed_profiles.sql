-- A finding's id holds its profile's name, so after a rename a snooze goes by kind and subject.
ALTER TABLE snoozes ADD COLUMN profile TEXT;
ALTER TABLE snoozes ADD COLUMN name_in_id TEXT;
ALTER TABLE snoozes ADD COLUMN kind TEXT;
ALTER TABLE snoozes ADD COLUMN subject TEXT;
