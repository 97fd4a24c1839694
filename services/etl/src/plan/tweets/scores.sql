-- The two scores that do not depend on the query. Shared hashtags are looked for among those of
-- the user who has fewer, so that a famous user's are not gone through for every contact.
WITH vocabularies AS (
  SELECT user_id, count(*) AS hashtags, sum(uses) AS uses FROM hashtag_uses GROUP BY user_id
), candidates AS (
  SELECT low, high,
    CASE WHEN l.hashtags <= h.hashtags THEN low ELSE high END AS fewer,
    CASE WHEN l.hashtags <= h.hashtags THEN high ELSE low END AS more
  FROM pairs
  JOIN vocabularies l ON l.user_id = low
  JOIN vocabularies h ON h.user_id = high
  WHERE low <> high AND l.uses + h.uses > 10
), shared AS (
  SELECT low, high, sum(f.uses + m.uses) AS same
  FROM candidates
  JOIN hashtag_uses f ON f.user_id = fewer
  JOIN hashtag_uses m ON m.user_id = more AND m.hashtag = f.hashtag
  GROUP BY low, high
)
SELECT pairs.low, pairs.high,
  ln((1 + 2 * replies + retweets)::DOUBLE) AS interaction_score,
  CASE WHEN same > 10 THEN 1 + ln((1 + same - 10)::DOUBLE) ELSE 1.0 END AS hashtag_score
FROM pairs
LEFT JOIN shared ON shared.low = pairs.low AND shared.high = pairs.high
