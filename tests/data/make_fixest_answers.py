"""pyfixest's answers for absorbed effects, on our own simulated data.

From the project's root: PYTHONPATH=tests python tests/data/make_fixest_answers.py
"""

import json
from itertools import product
from pathlib import Path

if __name__ == "__main__":
    import pyfixest
    from helpers import SALES

    answers, data = [], SALES.rename({"yield": "y"}).to_pandas()
    for absorbed, weights, errors in product(
        ["store", "store + week", "store + week + site"],
        [None, "area"],
        [{}, {"se": "hc1"}, {"cluster": "store"}, {"cluster": "region"}, {"cluster": "plot"}],
    ):
        vcov = {"CRV1": errors["cluster"]} if "cluster" in errors else "HC1" if errors else "iid"
        right = f"rain + log(area) | {absorbed}"
        demeaner = pyfixest.MapDemeaner(fixef_tol=1e-14)
        fit = pyfixest.feols(f"y ~ {right}", data, vcov=vcov, weights=weights, demeaner=demeaner)
        fit.get_performance()
        answers.append(
            {
                "formula": f"yield ~ {right}",
                "options": errors | ({"weights": weights} if weights else {}),
                "estimate": fit.coef().tolist(),
                "std_error": fit.se().tolist(),
                "p_value": fit.pvalue().tolist(),
                "r2": fit._r2,
                "r2_within": fit._r2_within,
            }
        )
    Path(__file__).with_name("fixest_answers.json").write_text(json.dumps(answers))
