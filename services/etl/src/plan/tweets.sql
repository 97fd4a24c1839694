-- The first copy of each tweet.
SELECT * FROM scanned
WHERE position IN (SELECT min(position) FROM scanned GROUP BY id)
