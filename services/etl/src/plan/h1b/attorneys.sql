-- Each attorney, under the spelling that sorts first.
SELECT attorney_id AS id, min(attorney_name) AS name
FROM scanned WHERE attorney_id IS NOT NULL
GROUP BY attorney_id
