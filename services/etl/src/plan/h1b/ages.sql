-- The cases and employers of each age band, and of each reason for having none. Every join keeps
-- all cases, and has at most one row for each.
WITH founded AS (
  SELECT id, coalesce(city.formed_number, state.formed_number) AS formed_number,
    names.name_key IS NOT NULL AS is_named
  FROM employer_keys
  LEFT JOIN registered city ON city.place_key = id
  LEFT JOIN registered state ON state.place_key = state_key
  LEFT JOIN (SELECT DISTINCT name_key FROM registered) names ON names.name_key = employer_keys.name_key
), outcomes AS (
  SELECT employer_id, CASE
    WHEN is_named IS NOT TRUE THEN 'no_name'
    WHEN formed_number IS NULL THEN 'elsewhere'
    WHEN submitted_number IS NULL THEN 'no_date'
    WHEN submitted_number < formed_number THEN 'later'
    WHEN submitted_number - formed_number < 60000 THEN '0-5'
    WHEN submitted_number - formed_number < 110000 THEN '6-10'
    WHEN submitted_number - formed_number < 210000 THEN '11-20'
    ELSE '21+' END AS outcome
  FROM founded
  RIGHT JOIN cases ON employer_id = id
)
SELECT outcome, count(*) AS employers, sum(cases) AS cases
FROM (SELECT outcome, count(*) AS cases FROM outcomes GROUP BY outcome, employer_id)
GROUP BY outcome
