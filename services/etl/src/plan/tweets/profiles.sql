-- Each user as the newest tweet shows them. `rank` sorts by time, then id, and within one tweet the
-- sender's copy wins. Text is read only for the winners, and so this goes to `scanned` itself.
WITH ranked AS (
  SELECT *, created_at::DECIMAL(12, 0) * 1e20::DECIMAL(21, 0) + id::DECIMAL(20, 0) * 2::DECIMAL(1, 0) AS rank
  FROM scanned
), shown AS (
  SELECT position, user_id, screen_name, description, rank + 1::DECIMAL(1, 0) AS rank FROM ranked
  UNION ALL
  SELECT position, retweet_of, retweeted_name, retweeted_description, rank FROM ranked
  WHERE retweet_of IS NOT NULL
), latest AS (
  SELECT max(rank) AS rank
  FROM repeats RIGHT ANTI JOIN shown ON shown.position = repeats.position
  GROUP BY user_id
), winners AS (
  SELECT shown.* FROM latest RIGHT SEMI JOIN shown ON shown.rank = latest.rank
)
SELECT user_id, json_text(min(screen_name)) AS screen_name, json_text(min(description)) AS description
FROM repeats RIGHT ANTI JOIN winners ON winners.position = repeats.position
GROUP BY user_id
