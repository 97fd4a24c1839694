-- Each pair's replies and retweets, in both directions.
SELECT low, high, sum(is_reply::BIGINT) AS replies, sum(is_retweet::BIGINT) AS retweets
FROM contact_tweets
GROUP BY low, high
