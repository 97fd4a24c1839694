-- Each contact of a user, then the pair's tweets, newest first.
SELECT * FROM records
ORDER BY user_id, contact_id, created_at DESC NULLS FIRST, id DESC
