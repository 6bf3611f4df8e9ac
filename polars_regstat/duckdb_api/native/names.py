"""Which native aggregates there are, and what SQL calls them."""

SCORES = ("ss_total", "ss_resid", "ss_model", "r2_score", "score")
# A macro passes these their arguments' names. Each has some of its table's options.
NAMED = {"coefficients": ("level",), "anova": ("ss_type",), "estimates": ()}
MAX_NAMED = 200  # predictors, because a macro cannot take any number of arguments
PUBLIC = {name: f"regstat_{name}" for name in (*SCORES, "r2", "summary")}
AGGREGATES = {
    **PUBLIC,
    **{name: f"_regstat_named_{name}" for name in NAMED},
    "cells": "_regstat_cells",
}
