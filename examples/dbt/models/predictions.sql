-- Each site's states are merged over the blocks. No training row is read.
WITH planned AS (
    FROM (VALUES ('east', 'Cora', 'high', 420), ('west', 'Cora', 'low', 380))
        AS plots(site, variety, dose, rain)
)
FROM regstat_predict_by(
    '{{ ref("states") }}', '{{ var("model") }}', keys := ['site'], new := 'planned', name := 'expected'
)
