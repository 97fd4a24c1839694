-- Each user as the newest tweet shows them. Within one tweet, the sender's copy wins. last_value
-- is slow, so it sees only each user's latest second.
WITH shown AS (
  SELECT user_id, screen_name, description, created_at, id, 1 AS is_sender FROM tweets
  UNION ALL
  SELECT retweet_of, retweeted_name, retweeted_description, created_at, id, 0 FROM tweets
  WHERE retweet_of IS NOT NULL
)
SELECT user_id,
  last_value(screen_name ORDER BY id, is_sender) AS screen_name,
  last_value(description ORDER BY id, is_sender) AS description
FROM (SELECT user_id, max(created_at) AS created_at FROM shown GROUP BY user_id) latest
JOIN shown USING (user_id, created_at)
GROUP BY user_id
