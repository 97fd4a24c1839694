-- Each job once.
SELECT job_id AS id, employer_id, title, soc_code, soc_name, full_time, wage, wage_unit,
  cents / 100.0 AS pay, worksite_county, worksite_state
FROM (SELECT min(position) AS first FROM scanned GROUP BY job_id) firsts
RIGHT SEMI JOIN scanned ON position = first
