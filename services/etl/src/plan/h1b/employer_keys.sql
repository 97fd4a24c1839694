-- Each employer, under the spellings that sort first, with what registrations are looked up by.
SELECT employer_id AS id, min(name_key) AS name_key, min(state_key) AS state_key,
  min(employer_name) AS name, min(employer_city) AS city, min(employer_state) AS state
FROM scanned
GROUP BY employer_id
