$MACRO _regstat_log1p(x) AS CASE WHEN 1 + x = 1 THEN x ELSE ln(1 + x) * (x / ((1 + x) - 1)) END;

-- ln B(a, b) for a small b. For a large a, Stirling's series spares subtracting two huge numbers.
$MACRO _regstat_log_beta(a, b) AS lgamma(b) - CASE WHEN a < 1000 THEN lgamma(a + b) - lgamma(a)
    ELSE (a - 0.5) * _regstat_log1p(b / a) + b * ln(a + b) - b - b / (12 * a * (a + b)) END;

-- The continued fraction of the incomplete beta function (Abramowitz and Stegun 26.5.8), summed
-- from its far end. With one parameter small, this many terms give twelve digits.
$MACRO _regstat_fraction(x, a, b) AS [{x: x, a: a, b: b}].list_transform(lambda t:
    list_reduce(range(70, 0, -1)::DOUBLE[], lambda rest, m:
        1 - (t.a + m - 1) * (t.a + t.b + m - 1) * t.x / ((t.a + 2 * m - 2) * (t.a + 2 * m - 1))
            / (1 + m * (t.b - m) * t.x / ((t.a + 2 * m - 1) * (t.a + 2 * m)) / rest),
        1::DOUBLE))[1];

-- P(F > f). The smaller tail is summed directly, so that a tiny p keeps its digits.
$MACRO _regstat_f_tail(f, df1, df2) AS [{
        odds: f::DOUBLE * df1 / nullif(df2, 0), a: nullif(df2, 0) / 2, b: nullif(df1, 0) / 2
    }].list_transform(lambda s: struct_insert(s,
        upper := s.odds * (s.a + 1) > s.b + 1,
        density := CASE WHEN s.odds > 0 AND isfinite(s.odds) THEN exp(s.b * ln(s.odds)
            - (s.a + s.b) * _regstat_log1p(s.odds) - _regstat_log_beta(s.a, s.b)) END))
    .list_transform(lambda s: struct_insert(s, fraction := _regstat_fraction(
        if(s.upper, 1, s.odds) / (1 + s.odds), if(s.upper, s.a, s.b), if(s.upper, s.b, s.a))))
    .list_transform(lambda s: CASE
        WHEN s.odds = 0 AND s.b > 0 THEN 1
        WHEN isinf(s.odds) THEN 0
        WHEN s.upper THEN s.density / (s.a * s.fraction)
        ELSE 1 - s.density / (s.b * s.fraction) END)[1];

-- Half the width of a 95% interval, in standard errors: a rough value, then Newton's steps.
$MACRO _regstat_t_critical(df) AS [{df: nullif(df, 0)::DOUBLE}].list_transform(lambda u:
    list_reduce([0, 0, 0]::DOUBLE[], lambda q, step:
        q + (_regstat_f_tail(q * q, 1, u.df) - 0.05) * sqrt(u.df) / 2
            * exp((u.df + 1) / 2 * _regstat_log1p(q * q / u.df) + _regstat_log_beta(u.df / 2, 0.5)),
        CASE WHEN u.df = 1 THEN 12.7 ELSE 1.96 + (2.37 + (2.82 + 3.4 / u.df) / u.df) / u.df END))[1];
