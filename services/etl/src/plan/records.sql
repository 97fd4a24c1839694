-- The order in which they are stored: each contact of a user, then the pair's tweets, newest first.
SELECT user_id, contact_id, screen_name, description, interaction_score, hashtag_score
FROM contacts
UNION ALL BY NAME
SELECT low AS user_id, high AS contact_id, created_at, id, is_reply, is_retweet, text, hashtags
FROM contact_tweets
UNION ALL BY NAME
SELECT high AS user_id, low AS contact_id, created_at, id, is_reply, is_retweet, text, hashtags
FROM contact_tweets WHERE low <> high
ORDER BY user_id, contact_id, created_at DESC NULLS FIRST, id DESC
