-- Each user as the newest tweet shows them. Within one tweet, the sender's copy wins.
SELECT user_id,
  last_value(screen_name ORDER BY created_at, id, is_sender) AS screen_name,
  last_value(description ORDER BY created_at, id, is_sender) AS description
FROM (
  SELECT user_id, screen_name, description, created_at, id, 1 AS is_sender FROM tweets
  UNION ALL
  SELECT retweet_of, retweeted_name, retweeted_description, created_at, id, 0 FROM tweets
  WHERE retweet_of IS NOT NULL
)
GROUP BY user_id
