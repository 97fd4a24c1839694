-- The same without the keys.
SELECT id, name, city, state FROM employer_keys
