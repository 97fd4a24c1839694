-- braid-etl h1b in DuckDB, up to the same four tables and two answers.
--
-- It is told each file's separator and columns, reads only the forms that the generator writes,
-- and counts no dropped rows.
SET preserve_insertion_order = false;

CREATE TEMP MACRO letters(text) AS regexp_replace(
  upper(strip_accents(replace(coalesce(text, ''), '&', 'AND'))), '[^A-Z0-9]+', '', 'g'
);
CREATE TEMP MACRO company(name) AS regexp_replace(
  letters(name), '(INC)ORPORATED$|(CORP)ORATION$|(CO)MPANY$|(L)IMI(T)E(D)$', '\1\2\3\4\5\6'
);
CREATE TEMP MACRO county(name) AS regexp_replace(letters(name), '(COUNTY|PARISH|BOROUGH|CENSUSAREA)$', '');
CREATE TEMP MACRO to_date(text) AS try_strptime(text, ['%Y-%m-%d', '%m/%d/%Y'])::DATE;
CREATE TEMP MACRO number(day) AS 10000 * year(day) + 100 * month(day) + day(day);
CREATE TEMP MACRO is_technology(code) AS code LIKE '15-1%' OR code IN ('11-3021', '17-2061');
CREATE TEMP MACRO sheet(name, separator := ',') AS TABLE FROM read_csv(
  getvariable('data') || name, delim = separator, quote = '"', escape = '"', header = true,
  all_varchar = true, filename = true
);

CREATE TEMP TABLE scanned AS
WITH rows AS (
  SELECT * RENAME ("TOTAL WORKERS" AS TOTAL_WORKERS, WAGE_RATE_OF_PAY AS WAGE_RATE_OF_PAY_FROM)
  FROM sheet('/applications/2015.csv', separator := ';')
  UNION ALL BY NAME FROM sheet('/applications/2016.csv', separator := ';')
  UNION ALL BY NAME FROM sheet('/applications/201[78].csv')
), parsed AS (
  SELECT CASE_NUMBER AS case_number, CASE_STATUS AS status, VISA_CLASS AS visa_class,
    CASE_SUBMITTED AS written, to_date(CASE_SUBMITTED) AS submitted, to_date(DECISION_DATE) AS decided,
    to_date(EMPLOYMENT_START_DATE) AS starts, TOTAL_WORKERS::DOUBLE::INT AS workers,
    EMPLOYER_NAME AS name, EMPLOYER_CITY AS city, EMPLOYER_STATE AS state,
    hash(company(EMPLOYER_NAME), upper(EMPLOYER_STATE)) AS state_key,
    AGENT_ATTORNEY_NAME AS attorney, nullif(letters(AGENT_ATTORNEY_NAME), '') AS attorney_key,
    JOB_TITLE AS title, split_part(SOC_CODE, '.', 1) AS soc_code, SOC_NAME AS soc_name,
    FULL_TIME_POSITION = 'Y' AS full_time, trim(WAGE_RATE_OF_PAY_FROM) AS wage, WAGE_UNIT_OF_PAY AS wage_unit,
    WORKSITE_COUNTY AS worksite_county, WORKSITE_STATE AS worksite_state
  FROM rows
)
SELECT * EXCLUDE (written, attorney_key), hash(state_key, letters(city)) AS employer_id,
  if(attorney_key IS NULL, NULL, hash(attorney_key)) AS attorney_id,
  hash(employer_id, title, soc_code, soc_name, full_time, wage, wage_unit, worksite_county, worksite_state) AS job_id,
  try_cast(replace(split_part(wage, '-', 1), ',', '') AS DOUBLE)
    * CASE wage_unit WHEN 'Year' THEN 1 WHEN 'Hour' THEN 2080 WHEN 'Week' THEN 52 WHEN 'Bi-Weekly' THEN 26
      WHEN 'Month' THEN 12 END AS pay
FROM parsed
WHERE submitted IS NOT NULL OR written IS NULL;

CREATE TEMP TABLE repeats AS
SELECT row, copy > 1 AS is_copy
FROM (
  SELECT rowid AS row, case_number, decided, row_number() OVER (
    PARTITION BY case_number, status, visa_class, submitted, decided, starts, workers, job_id, attorney_id
  ) AS copy
  FROM scanned SEMI JOIN (SELECT case_number FROM scanned GROUP BY ALL HAVING count(*) > 1) USING (case_number)
)
QUALIFY row_number() OVER (PARTITION BY case_number ORDER BY copy, decided DESC) > 1;

COPY (
  SELECT case_number, status, visa_class, submitted, decided, starts, workers, employer_id, job_id,
    attorney_id, is_copy IS NOT NULL AS superseded
  FROM scanned LEFT JOIN repeats ON row = scanned.rowid WHERE is_copy IS NOT TRUE
) TO 'applications.parquet' (COMPRESSION uncompressed);

COPY (
  SELECT job_id AS id, employer_id, title, soc_code, soc_name, full_time, wage, wage_unit, pay,
    worksite_county, worksite_state
  FROM scanned SEMI JOIN (SELECT min(rowid) AS first FROM scanned GROUP BY job_id) ON first = scanned.rowid
) TO 'jobs.parquet' (COMPRESSION uncompressed);

COPY (
  SELECT attorney_id AS id, min(attorney) AS name FROM scanned WHERE attorney_id IS NOT NULL GROUP BY ALL
) TO 'attorneys.parquet' (COMPRESSION uncompressed);

COPY (
  SELECT id, parts[1] AS name, parts[2] AS city, parts[3] AS state
  FROM (
    SELECT employer_id AS id, string_split(min(concat_ws(chr(0), name, city, state)), chr(0)) AS parts
    FROM scanned GROUP BY ALL
  )
) TO 'employers.parquet' (COMPRESSION uncompressed);

CREATE TEMP TABLE cases AS
SELECT employer_id, state_key, submitted, soc_code, pay, worksite_county, worksite_state
FROM scanned ANTI JOIN repeats ON row = scanned.rowid
WHERE status = 'CERTIFIED' AND visa_class = 'H-1B' AND is_technology(soc_code);

COPY (
  WITH registrations AS (
    SELECT split_part(entityname, ', Delinquent ', 1) AS name, principalcity AS city,
      coalesce(principalstate, 'CO') AS state, entityformdate AS formed
    FROM sheet('/registrations/colorado.csv')
    UNION ALL
    SELECT "Current Entity Name", "Location City", coalesce("Location State", 'NY'), "Initial DOS Filing Date"
    FROM sheet('/registrations/new-york.csv')
  ), registered AS MATERIALIZED (
    SELECT hash(hash(company(name), upper(state)), letters(city)) AS place,
      min(strptime(formed, '%m/%d/%Y')::DATE) AS formed
    FROM registrations GROUP BY ALL
  ), ages AS (
    SELECT employer_id, number(submitted) - number(coalesce(city.formed, state.formed)) AS age
    FROM cases
    LEFT JOIN registered city ON city.place = employer_id
    LEFT JOIN registered state ON state.place = hash(state_key, '')
  )
  SELECT CASE WHEN age < 60000 THEN '0-5' WHEN age < 110000 THEN '6-10' WHEN age < 210000 THEN '11-20'
    ELSE '21+' END AS age_band, count(DISTINCT employer_id) AS employers, count(*) AS cases
  FROM ages WHERE age >= 0 GROUP BY ALL
) TO 'sponsors_by_age.csv';

COPY (
  WITH grouped AS (
    SELECT year(submitted) AS year, worksite_county, worksite_state, soc_code, count(*) AS cases, sum(pay) AS pay
    FROM cases WHERE pay > 0 GROUP BY ALL
  ), counties AS (
    SELECT parse_filename(filename, true)::INT AS year, county(CountyTownName) AS county, StateAb, Area
    FROM sheet('/geography/*.csv')
  ), wages AS (
    SELECT parse_filename(filename, true)::INT AS year, Area, SocCode, Average::DOUBLE * 2080 AS average
    FROM sheet('/wages/*.csv') WHERE is_technology(SocCode) AND Average IS NOT NULL
  )
  SELECT soc_code, sum(cases) AS cases, sum(pay) / sum(cases) AS mean_pay,
    sum(cases * average) / sum(cases) AS mean_local_average
  FROM grouped g
  JOIN counties c ON (c.year, c.county, StateAb) = (g.year, county(worksite_county), worksite_state)
  JOIN wages w ON (w.year, w.Area, SocCode) = (g.year, c.Area, soc_code)
  GROUP BY soc_code
) TO 'pay_by_occupation.csv';
