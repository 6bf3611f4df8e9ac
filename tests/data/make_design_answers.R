# R's answers for designed experiments, and the simulated data that they belong to.
# From the project's root: Rscript tests/data/make_design_answers.R
suppressMessages({
  library(car); library(emmeans); library(multcomp); library(jsonlite)
})
invisible(Sys.setlocale("LC_COLLATE", "C"))
options(contrasts = c("contr.sum", "contr.poly"))
emm_options(msg.interaction = FALSE, msg.nesting = FALSE)
set.seed(1)

design <- function(...) expand.grid(Map(paste0, names(list(...)), lapply(list(...), seq_len)))
effect <- function(data, ...) {
  unit <- interaction(data[c(...)], drop = TRUE)
  rnorm(nlevels(unit))[unit]
}
response <- function(data, ...) {
  data$y <- round(50 + rnorm(nrow(data)) + Reduce(`+`, lapply(list(...), effect, data = data)), 2)
  data$x <- round(rnorm(nrow(data), 10), 2)
  droplevels(data)
}
sets <- list(
  split = response(design(n = 4, v = 3, b = 4), "b", c("b", "v"), "n", "v"),
  strips = response(design(n = 3, v = 3, b = 4), "b", c("b", "v"), c("b", "n"), "n"),
  gauge = response(design(r = 2, o = 3, p = 6), "p", "o", c("o", "p")),
  measures = response(design(t = 3, u = 4, s = 11), "s", c("s", "t"), c("s", "u"), "t"),
  tanks = response(design(r = 6, k = 9)[-c(1, 14, 15, 40), ], "k"),
  casks = response(design(r = 4, k = 3, b = 5)[-c(1:3, 9:14, 30, 41:42), ], "b", c("b", "k")),
  oneway = response(design(r = 9, a = 5)[-c(10:15, 20, 30:33), ], "a"))
sets$measures$g <- factor(c(rep("p", 3), rep("q", 6), rep("r", 2)))[sets$measures$s]
sets$once <- subset(sets$measures, t == "t1")
sets$tanks$a <- factor(c("p", "p", "q", "q", "q", "r", "r", "r", "r"))[sets$tanks$k]
sets$oneway$dose <- c(0, 1, 2, 5, 10)[sets$oneway$a]

answers <- list()
answer <- function(.table, .data, .formula, .options, ..., tolerance = 1e-9) {
  answers[[length(answers) + 1]] <<- list(
    table = .table, data = .data, formula = .formula, options = .options, tolerance = tolerance,
    columns = lapply(list(...), function(values) I(unname(values))))
}
none <- setNames(list(), character())
stratified <- function(data, formula) do.call(aov, list(as.formula(formula), sets[[data]]))

for (case in list(c("split", "y ~ v * n + Error(b / v)"), c("split", "y ~ x + v * n + Error(b / v)"),
                  c("strips", "y ~ v * n + Error(b / (v * n))"), c("gauge", "y ~ 1 + Error(p * o)"),
                  c("measures", "y ~ g * t * u + Error(s / (t * u))"))) {
  tables <- lapply(summary(stratified(case[1], case[2])), `[[`, 1)
  rows <- do.call(rbind, tables)
  answer("anova", case[1], case[2], list(ss_type = 1), df = rows$Df, ss = rows$`Sum Sq`,
         stratum = rep(sub("Error: ", "", names(tables)), sapply(tables, nrow)), p_value = rows$`Pr(>F)`)
}

repeated <- function(data, formula, idata, idesign, rows, type) {
  own <- sets[[data]]; wide <- matrix(own$y, ncol = nrow(idata), byrow = TRUE)
  g <- own$g[!duplicated(own$s)]
  s <- suppressWarnings(summary(Anova(lm(wide ~ g), idata = idata, idesign = idesign, type = type), multivariate = FALSE))
  tests <- unclass(s$univariate.tests); adjusted <- unclass(s$pval.adjustments)
  pick <- function(table, column) table[match(rows, rownames(table)), column]
  answer("anova", data, formula, list(ss_type = type), f = pick(tests, "F value"), p_value = pick(tests, "Pr(>F)"),
         epsilon = pick(adjusted, "GG eps"), p_gg = pick(adjusted, "Pr(>F[GG])"))
}
for (type in 2:3) {
  repeated("once", "y ~ g * u + Error(s)", design(u = 4), ~u, c("g", NA, "u", "g:u", NA), type)
  repeated("measures", "y ~ g * t * u + Error(s / (t * u))", design(t = 3, u = 4), ~t * u,
           c("g", NA, "t", "g:t", NA, "u", "g:u", NA, "t:u", "g:t:u", NA), type)
}

# Expected mean squares from their definition, with dense projections.
for (case in list(c("gauge", "1", "p * o"), c("split", "v * n", "b / v"), c("strips", "v * n", "b / (v * n)"))) {
  data <- sets[[case[1]]]; kinds <- attr(terms(as.formula(paste("~", case[3]))), "term.labels")
  projection <- function(m) { q <- qr(zapsmall(m)); tcrossprod(qr.Q(q)[, seq_len(q$rank), drop = FALSE]) }
  z <- lapply(kinds, function(kind) model.matrix(as.formula(paste("~ 0 +", kind)), data))
  if (qr(z[[length(z)]])$rank < nrow(data)) z <- c(z, list(diag(nrow(data))))
  p <- lapply(0:length(z), function(k) projection(do.call(cbind, c(list(rep(1, nrow(data))), z[seq_len(k)]))))
  x <- model.matrix(as.formula(paste("~", case[2])), data)
  errors <- lapply(seq_along(z), function(k) { q <- p[[k + 1]] - p[[k]]; q - projection(round(q %*% x, 13)) })
  expected <- sapply(z, function(one) sapply(errors, function(e) sum(e * tcrossprod(one))))
  variance <- pmax(solve(expected, sapply(errors, function(e) sum((e %*% data$y)^2))), 0)
  answer("variance_components", case[1], paste0("y ~ ", case[2], " + Error(", case[3], ")"), none,
         variance = variance, share = variance / sum(variance), tolerance = 1e-7)
}

compared <- function(data, formula, fit, factor, within = NULL) {
  # emmeans varies the first factor fastest.
  means <- suppressMessages(emmeans(fit, rev(factor), by = within, data = sets[[data]]))
  m <- summary(means); options <- c(list(factor = factor), if (!is.null(within)) list(within = within))
  answer("means", data, formula, options, mean = m$emmean, std_error = m$SE, df = m$df, conf_low = m$lower.CL)
  for (adjust in c("tukey", "holm", "none")) {
    p <- summary(pairs(means, adjust = adjust), infer = TRUE); p <- p[!is.na(p$estimate), ]
    answer("pairwise", data, formula, c(options, adjust = adjust), diff = -p$estimate, conf_low = -p$upper.CL,
           p_adj = p$p.value, tolerance = if (adjust == "tukey") 1e-6 else 1e-9)
  }
}
for (case in list(c("split", "y ~ v * n + Error(b / v)"), c("strips", "y ~ v * n + Error(b / (v * n))"))) {
  fit <- stratified(case[1], case[2])
  compared(case[1], case[2], fit, "v")
  compared(case[1], case[2], fit, "v", "n")
  compared(case[1], case[2], fit, c("v", "n"))
  weights <- c(2, -1, -1); found <- summary(contrast(emmeans(fit, "v", by = "n"), list(first = weights)), infer = TRUE)
  answer("contrast", case[1], case[2], list(factor = "v", within = "n", contrasts = list(first = list(v1 = 2, v2 = -1, v3 = -1))),
         estimate = found$estimate, std_error = found$SE, df = found$df, p_value = found$p.value, conf_low = found$lower.CL)
}
for (formula in c("y ~ a / k", "y ~ a + k + x")) compared("tanks", formula, lm(as.formula(formula), sets$tanks), "a")
compared("casks", "y ~ b / k", lm(y ~ b / k, sets$casks), "b")
compared("split", "y ~ b + v * n + x", lm(y ~ b + v * n + x, sets$split), c("n", "v"))

fit <- lm(y ~ a + x, sets$oneway)
trends <- as.list(as.data.frame(contr.poly(5, scores = c(0, 1, 2, 5, 10))[, 1:3]))
found <- summary(contrast(emmeans(fit, "a"), trends))
answer("contrast", "oneway", "y ~ C(dose) + x", list(factor = "dose", contrasts = "poly"),
       estimate = found$estimate, t = found$t.ratio, p_value = found$p.value)
found <- summary(contrast(emmeans(fit, "a"), list(c(0.5, 0.5, 0, 0, 0), c(-1, 0, 0, 0, 1))))
answer("contrast", "oneway", "y ~ C(dose) + x",
       list(factor = "dose", contrasts = list(low = list(`0` = 0.5, `1` = 0.5), rise = list(`10` = 1, `0` = -1))),
       estimate = found$estimate, std_error = found$SE, p_value = found$p.value)

# multcomp integrates at random, so these are good to about 1e-6. A covariate makes ours approximate.
for (case in list(list("y ~ a", 1e-5), list("y ~ a + x", 1e-3))) for (base in 1:2) {
  against <- mcp(a = contrMat(table(sets$oneway$a), "Dunnett", base = base))
  tests <- glht(lm(as.formula(case[[1]]), sets$oneway), against)
  p <- summary(tests, adjusted(maxpts = 2e7, abseps = 1e-6))$test
  answer("pairwise", "oneway", case[[1]], list(factor = "a", control = paste0("a", base)),
         diff = p$coefficients, p_adj = as.vector(p$pvalues), tolerance = case[[2]])
}

write_json(list(sets = lapply(sets, as.list), tables = answers), "tests/data/design_answers.json",
           digits = I(15), auto_unbox = TRUE, null = "null", na = "null")
