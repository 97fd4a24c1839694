-- Each occupation's cases that have a local average, and those of each reason for having none.
-- Every join keeps all cases, and has at most one row for each.
WITH grouped AS (
  SELECT submitted_number / 10000 AS year, county_key, soc_code, cents IS NULL AS is_unpaid,
    count(*) AS cases, sum(cents) AS cents, sum((cents > 100000000)::BIGINT) AS over_a_million
  FROM cases
  GROUP BY submitted_number / 10000, county_key, soc_code, cents IS NULL
), years AS (
  SELECT DISTINCT year FROM wages INTERSECT SELECT DISTINCT year FROM geography
), counties AS (
  SELECT year, county_key, min(area) AS area, max(area) AS last_area FROM geography GROUP BY year, county_key
), averages AS (
  SELECT year, area, soc_code, avg(cents) AS average FROM wages GROUP BY year, area, soc_code
), outcomes AS (
  SELECT g.soc_code, cases, cents, over_a_million, average, CASE
    WHEN g.year IS NULL THEN 'no_date'
    WHEN y.year IS NULL THEN 'no_year'
    WHEN g.county_key IS NULL THEN 'no_county'
    WHEN c.area IS NULL THEN 'unknown_county'
    WHEN c.area <> last_area THEN 'several_areas'
    WHEN a.area IS NULL THEN 'no_wage'
    WHEN average IS NULL THEN 'no_average'
    WHEN is_unpaid THEN 'no_pay'
    ELSE 'matched' END AS outcome
  FROM grouped g
  LEFT JOIN years y ON y.year = g.year
  LEFT JOIN counties c ON c.year = g.year AND c.county_key = g.county_key
  LEFT JOIN averages a ON a.year = g.year AND a.area = c.area AND a.soc_code = g.soc_code
)
SELECT soc_code, outcome, sum(cases) AS cases, sum(over_a_million) AS over_a_million,
  sum(cents::DOUBLE) AS pay, sum(cases * average) AS average
FROM outcomes
GROUP BY soc_code, outcome
