-- The first copy of each tweet.
SELECT scanned.* FROM repeats RIGHT ANTI JOIN scanned ON scanned.position = repeats.position
