-- The rows of a case other than its latest decision. A copy says just what an earlier row says.
SELECT file, position, copy > 1 AS is_copy
FROM (
  SELECT *, row_number() OVER (
    PARTITION BY case_key ORDER BY copy, decided DESC NULLS LAST, position DESC
  ) AS place
  FROM (
    SELECT file, position, scanned.case_key, decided,
      row_number() OVER (PARTITION BY scanned.case_key, row_key ORDER BY position) AS copy
    FROM (SELECT case_key FROM scanned GROUP BY case_key HAVING count(*) > 1) repeated
    RIGHT SEMI JOIN scanned ON scanned.case_key = repeated.case_key
  )
)
WHERE place > 1
