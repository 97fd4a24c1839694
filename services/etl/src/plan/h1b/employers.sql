-- The same without the keys.
SELECT id, split_part(employer, chr(0), 1) AS name, split_part(employer, chr(0), 2) AS city,
  split_part(employer, chr(0), 3) AS state
FROM employer_keys
