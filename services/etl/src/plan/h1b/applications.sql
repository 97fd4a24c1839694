-- Every row but the copies.
SELECT case_number, status, visa_class, submitted, decided, starts, workers,
  employer_id, job_id, attorney_id, is_copy IS NOT NULL AS superseded
FROM repeats
RIGHT JOIN scanned ON scanned.position = repeats.position
WHERE is_copy IS NOT TRUE
