-- The certified H-1B cases for technology jobs, each once.
SELECT employer_id, submitted_number, soc_code, county_key, cents
FROM repeats
RIGHT ANTI JOIN (SELECT * FROM scanned WHERE counts) counted ON counted.position = repeats.position
