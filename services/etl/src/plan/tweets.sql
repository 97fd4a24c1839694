-- The first copy of each tweet.
SELECT scanned.*
FROM (SELECT min(position) AS first FROM scanned GROUP BY id) firsts
RIGHT SEMI JOIN scanned ON position = first
