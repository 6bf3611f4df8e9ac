-- Dates, timestamps and intervals count in days. An infinite date has no epoch.
$MACRO _regstat_endless(x, days) AS CASE WHEN isinf(x) THEN 'infinity'::DOUBLE ELSE days END;
$MACRO _regstat_days
    (x BOOLEAN) AS x::DOUBLE,
    (x DATE) AS _regstat_endless(x, epoch(x) / 86400),
    (x TIMESTAMP_NS) AS _regstat_endless(x::TIMESTAMP, epoch_ns(x) / 86400e9),
    (x TIMESTAMP_S) AS _regstat_endless(x::TIMESTAMP, epoch_us(x::TIMESTAMP) / 86400e6),
    (x TIMESTAMP_MS) AS _regstat_endless(x::TIMESTAMP, epoch_us(x::TIMESTAMP) / 86400e6),
    (x TIMESTAMP) AS _regstat_endless(x, epoch_us(x) / 86400e6),
    (x TIMESTAMPTZ) AS _regstat_endless(x, epoch_us(x) / 86400e6),
    (x TIME) AS epoch_us(x) / 86400e6,
    (x INTERVAL) AS epoch_us(x) / 86400e6,
    (x) AS error('regstat needs a number here, but "' || alias(x) || '" is ' || typeof(x)
        || '; cast it or, for a factor, use a formula in a regstat_*_by macro')::DOUBLE;
