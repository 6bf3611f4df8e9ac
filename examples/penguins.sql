-- From the project's root: duckdb < examples/penguins.sql
.read sql/regstat.sql

-- Body mass against flipper length, for each species and for all together.
SELECT species, unnest(regstat_line(body_mass_g, flipper_length_mm))
FROM read_csv('examples/data/penguins.csv', nullstr = 'NA')
GROUP BY ROLLUP (species)
ORDER BY species;
