# The answers of lmerTest and emmeans for unbalanced designs, and the simulated data behind them.
# From the project's root: Rscript tests/data/make_reml_answers.R
suppressMessages({ library(lmerTest); library(emmeans); library(jsonlite) })
invisible(Sys.setlocale("LC_COLLATE", "C"))
emm_options(msg.interaction = FALSE, msg.nesting = FALSE, lmer.df = "satterthwaite")
set.seed(2)

design <- function(...) expand.grid(Map(paste0, names(list(...)), lapply(list(...), seq_len)))
effect <- function(data, factors) {
  unit <- interaction(data[factors], drop = TRUE)
  rnorm(nlevels(unit), sd = 1.5)[unit]
}
simulated <- function(data, lost, ...) {
  data$x <- round(rnorm(nrow(data), 10), 2)
  data$w <- round(runif(nrow(data), 0.5, 3), 1)
  effects <- Reduce(`+`, lapply(list(...), effect, data = data))
  data$y <- round(50 + rnorm(nrow(data)) + data$x / 2 + effects, 2)
  droplevels(data[sort(sample(nrow(data), nrow(data) - lost)), ])
}
sets <- list(
  split = simulated(design(n = 4, v = 3, b = 5), 6, "b", c("b", "v"), "n", "v"),
  strips = simulated(design(n = 3, v = 3, b = 5), 4, "b", c("b", "v"), c("b", "n"), "n"),
  gauge = simulated(design(r = 2, o = 4, p = 7), 9, "p", "o", c("o", "p")),
  measures = simulated(design(t = 4, s = 18), 14, "s", "t"),
  casks = simulated(design(r = 3, k = 3, l = 2, b = 4), 25, "b", c("b", "l"), c("b", "l", "k")),
  blocks = simulated(subset(design(a = 7, b = 7), (as.integer(a) - as.integer(b)) %% 7 %in% c(0, 1, 3)), 0, "a", "b"),
  flat = simulated(design(n = 3, v = 3, b = 4), 3, c("b", "v"), "n"))
sets$measures$g <- factor(rep(c("p", "q", "r"), c(4, 8, 6)))[sets$measures$s]
sets$flat$y <- with(sets$flat, round(y - ave(y, b) + 50, 2))  # its blocks' variance comes out at 0
sets$holed <- droplevels(subset(sets$split, v != "v2" | n != "n3"))

answers <- list()
control <- lmerControl(optimizer = "bobyqa", optCtrl = list(rhoend = 1e-12), check.conv.singular = "ignore")
case <- function(set, terms, strata, units, factor = NULL, weighted = FALSE, types = 1:3, joint = NULL) {
  data <- sets[[set]]
  data$weight <- if (weighted) data$w else 1
  formula <- as.formula(paste("y ~", terms, "+", paste0("(1 | ", units, ")", collapse = " + ")))
  fit <- suppressMessages(do.call(lmer, list(formula, data, weights = data$weight, control = control)))
  answer <- function(.table, .options, ...) {
    answers[[length(answers) + 1]] <<- list(
      table = .table, data = set, formula = paste0("y ~ ", terms, " + Error(", strata, ")"),
      options = c(setNames(list(), character()), .options, if (weighted) list(weights = "w")),
      columns = lapply(list(...), function(values) I(unname(values))))
  }
  parts <- as.data.frame(VarCorr(fit))
  answer("variance_components", NULL, variance = parts$vcov[match(c(units, "Residual"), parts$grp)])
  for (type in if (terms != "1") types) {
    found <- suppressMessages(anova(fit, type = type))
    answer("anova", list(ss_type = type), term = rownames(found), df = found$NumDF,
           df_error = found$DenDF, f = found$`F value`)
  }
  found <- coef(summary(fit))
  answer("coefficients", NULL, estimate = found[, 1], std_error = found[, 2], p_value = found[, 5])
  if (!is.null(joint)) {
    found <- contestMD(fit, diag(length(fixef(fit)))[joint[[2]], ], rhs = joint[[3]])
    answer("test", list(hypothesis = joint[[1]]), f = found$`F value`, df2 = found$DenDF)
  }
  if (is.null(factor)) return(invisible())
  means <- suppressMessages(emmeans(fit, factor, data = data))
  found <- summary(means)
  answer("means", list(factor = factor), mean = found$emmean, std_error = found$SE, df = found$df)
  found <- summary(pairs(means))
  answer("pairwise", list(factor = factor), diff = -found$estimate, std_error = found$SE, df = found$df, p_adj = found$p.value)
  found <- summary(contrast(means, list(c(2, -1, -1, rep(0, nrow(means@grid) - 3)))))
  weights <- setNames(list(2, -1, -1), levels(data[[factor]])[1:3])
  answer("contrast", list(factor = factor, contrasts = list(first = weights)), estimate = found$estimate, std_error = found$SE, df = found$df)
}

plots <- c("b", "b:v")
case("split", "v * n", "b / v", plots, "v", joint = list("v[v2] = 1; n[n3] = 0", c(2, 5), c(1, 0)))
case("split", "x + v * n", "b / v", plots, "n")
case("split", "v + n + x", "b / v", plots, "v", weighted = TRUE, types = 2:3)
case("split", "n * x + v", "b / v", plots, "n", types = c(1, 3))
case("holed", "v * n", "b / v", plots, types = 1:2)
case("strips", "v * n", "b / (v + n)", c("b", "b:v", "b:n"), "v")
case("gauge", "1", "p * o", c("p", "o", "p:o"))
case("gauge", "x", "p + o", c("p", "o"), weighted = TRUE, types = 2)
case("measures", "g * t", "s", "s", "g")
case("casks", "1", "b / l / k", c("b", "b:l", "b:l:k"))
case("blocks", "a", "b", "b", "a")
case("flat", "v * n", "b / v", plots, "v")

write_json(list(sets = lapply(sets, as.list), tables = answers), "tests/data/reml_answers.json",
           digits = I(10), auto_unbox = TRUE, null = "null", na = "null")
