-- The earliest registration of each employer's name, in each place where it has one.
SELECT place_key, registrations.name_key, min(formed_number) AS formed_number
FROM employer_keys
RIGHT SEMI JOIN registrations ON registrations.name_key = employer_keys.name_key
GROUP BY place_key, registrations.name_key
