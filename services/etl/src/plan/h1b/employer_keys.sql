-- Each employer, under the spelling that sorts first, with what registrations are looked up by.
SELECT employer_id AS id, min(name_key) AS name_key, min(state_key) AS state_key, min(employer) AS employer
FROM scanned
GROUP BY employer_id
