-- The native aggregates work too.
SELECT site, regstat_estimates(yield, rain).rain AS per_mm, regstat_r2(yield, rain) AS r2
FROM {{ ref('plots') }}
GROUP BY site
