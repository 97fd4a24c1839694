-- Each side with the contact's profile, which is empty if no tweet shows it.
SELECT sides.user_id, contact_id,
  coalesce(screen_name, '') AS screen_name, coalesce(description, '') AS description,
  interaction_score, hashtag_score
FROM sides
LEFT JOIN profiles ON profiles.user_id = contact_id
