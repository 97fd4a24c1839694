-- Each pair from both sides, with the contact's profile, which is empty if no tweet shows it.
SELECT sides.user_id, contact_id,
  coalesce(screen_name, '') AS screen_name, coalesce(description, '') AS description,
  interaction_score, hashtag_score
FROM (
  SELECT low AS user_id, high AS contact_id, interaction_score, hashtag_score FROM scores
  UNION ALL
  SELECT high, low, interaction_score, hashtag_score FROM scores WHERE low <> high
) sides
LEFT JOIN profiles ON profiles.user_id = contact_id
