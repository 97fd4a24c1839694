-- The copies of a tweet after its first.
SELECT file, position
FROM (SELECT id, min(position) AS first FROM scanned GROUP BY id HAVING count(*) > 1) repeated
JOIN scanned USING (id)
WHERE position > first
