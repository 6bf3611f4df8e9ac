-- Declared here and defined at the end. DuckDB checks a macro's body when it is created, and
-- cannot choose among several typed overloads for an argument whose type is not known yet.
$MACRO _regstat_days(x) AS x::DOUBLE;

-- Any number as DOUBLE. With one typed overload, a misspelt column gets DuckDB's usual error.
$MACRO regstat_number (x DOUBLE) AS x::DOUBLE, (x) AS _regstat_days(x);

$MACRO _regstat_finite(x) AS CASE WHEN isfinite(x) THEN x END;
$MACRO _regstat_root(x) AS sqrt(CASE WHEN x < 0 THEN 0 ELSE x END);

-- Infinite for a positive number over 0, and NULL for 0 over 0, whatever DuckDB's settings are.
$MACRO _regstat_ratio(a, b) AS
    CASE WHEN b <> 0 THEN a / b WHEN b = 0 AND a <> 0 THEN sign(a) * 'infinity'::DOUBLE END;

-- `x` as a number, on the rows that have both it and `other`.
$MACRO _regstat_paired(x, other) AS
    CASE WHEN NOT (isnan(regstat_number(x)) OR isnan(regstat_number(other)))
    THEN regstat_number(x) END;

-- About how far rounding can take a one-pass sum of squares of `n` values near `size`.
$MACRO _regstat_error(ss, size, n) AS
    $EPSILON / 2 * (1 + sqrt(n) / $DRIFT) * sqrt(ss) * (sqrt(ss) + abs(size) * sqrt(n));

-- The sum of squares about the mean, exactly 0 for a constant such as 0.1, and its error.
$MACRO _regstat_spread(x) AS [{
        n: count(x), variance: covar_pop(x, x), range: max(x) - min(x),
        size: greatest(abs(min(x)), abs(max(x)))
    }].list_transform(lambda s: struct_insert(s,
        ss := s.variance * s.n * (s.range > $CONSTANT_RANGE * s.size)::INT))
    .list_transform(lambda s: {ss: s.ss, error: _regstat_error(s.ss, s.size, s.n)})[1];

-- A name as the query wrote it.
$MACRO _regstat_name(x) AS alias(any_value(x))[11:-2];
