-- How often each user has used each hashtag that is not popular.
SELECT user_id, hashtag, count(*) AS uses
FROM (SELECT user_id, unnest(hashtags) AS hashtag FROM tweets) used
LEFT ANTI JOIN popular USING (hashtag)
GROUP BY user_id, hashtag
