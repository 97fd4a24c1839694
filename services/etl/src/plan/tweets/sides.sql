-- Each pair from both sides.
SELECT low AS user_id, high AS contact_id, interaction_score, hashtag_score FROM scores
UNION ALL
SELECT high, low, interaction_score, hashtag_score FROM scores WHERE low <> high
