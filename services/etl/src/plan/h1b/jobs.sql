-- Each job once.
SELECT scanned.job_id AS id, employer_id, title, soc_code, soc_name, full_time, wage, wage_unit,
  cents / 100.0 AS pay, worksite_county, worksite_state
FROM (SELECT job_id, min(position) AS first FROM scanned GROUP BY job_id HAVING count(*) > 1) repeated
RIGHT JOIN scanned ON scanned.job_id = repeated.job_id
WHERE first IS NULL OR first = position
