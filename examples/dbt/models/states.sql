-- Training. Each run reads only the new blocks, and adds their states.
{{ config(materialized='incremental') }}

WITH arrived AS (
    FROM {{ ref('plots') }}
    {% if is_incremental() %} WHERE block > (SELECT max(block) FROM {{ this }}) {% endif %}
)
FROM regstat_state_by('arrived', '{{ var("model") }}', keys := ['site', 'block'])
