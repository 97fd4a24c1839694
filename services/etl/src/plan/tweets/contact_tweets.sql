-- Each reply and retweet, under its pair of users. One that is both for one pair is one row.
SELECT least(user_id, other) AS low, greatest(user_id, other) AS high,
  id, created_at, is_reply, is_retweet, text, hashtags
FROM (
  SELECT user_id, reply_to AS other, id, created_at, text, hashtags,
    true AS is_reply, retweet_of IS NOT DISTINCT FROM reply_to AS is_retweet
  FROM tweets WHERE reply_to IS NOT NULL
  UNION ALL
  SELECT user_id, retweet_of, id, created_at, text, hashtags, false, true
  FROM tweets WHERE retweet_of IS NOT NULL AND (retweet_of IS DISTINCT FROM reply_to)
)
