-- What is stored for each user: their contacts, and each pair's tweets.
SELECT user_id, contact_id, screen_name, description, interaction_score, hashtag_score
FROM contacts
UNION ALL BY NAME
SELECT low AS user_id, high AS contact_id, created_at, id, is_reply, is_retweet, text, hashtags
FROM contact_tweets
UNION ALL BY NAME
SELECT high AS user_id, low AS contact_id, created_at, id, is_reply, is_retweet, text, hashtags
FROM contact_tweets WHERE low <> high
