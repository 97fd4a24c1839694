-- How often each user has used each hashtag that is not popular.
SELECT user_id, used.hashtag, count(*) AS uses
FROM popular
RIGHT ANTI JOIN (SELECT user_id, unnest(hashtag_keys) AS hashtag FROM tweets) used
  ON used.hashtag = popular.hashtag
GROUP BY user_id, used.hashtag
