import polars as pl
import pytest
from engines import ENGINES, FORMULA_ENGINES, INTERFACES, SCORERS, query
from helpers import EXAMPLES
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    max_examples=20,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture(params=ENGINES)
def engine(request):
    return ENGINES[request.param]


@pytest.fixture(params=FORMULA_ENGINES)
def formula_engine(request):
    """The engines that take factors, weights and rows."""
    return ENGINES[request.param]


@pytest.fixture(params=INTERFACES)
def interface(request):
    """Those, and the command."""
    return INTERFACES[request.param]


@pytest.fixture(params=["eager", "lazy", "native", "plain", "scores", "listed", "macro"])
def score(request):
    """`score(y, pred)` as a dict, having checked that the single-value functions agree with it."""

    def call(y, pred, weight_kind="precision", **columns):
        data = pl.DataFrame({"y": y, "p": pred, **columns}, strict=False)
        if request.param in SCORERS:
            options = {name: name for name in columns} | {"weight_kind": weight_kind}
            return SCORERS[request.param](data, ["p"], **options).drop("model").row(0, named=True)
        parts = {"ss_resid": "ss_resid", "ss_model": "ss_model", "r2_score": "r2"}
        parts = {"r2_score": "r2"} if "baseline" in columns else parts
        if request.param in ("native", "plain"):
            named = (
                "".join(f", {name} := {name}" for name in columns)
                + f", weight_kind := '{weight_kind}'"
            )
            calls = ", ".join(
                f"regstat_{name}(y, p{named}) AS {name}" for name in ["score", *parts]
            )
            out = query(f"SELECT {calls} FROM t", data, request.param)
        else:
            named = {name: name for name in columns} | {"weight_kind": weight_kind}
            calls = {n: getattr(pl.col("y").regstat, n)("p", **named) for n in ["score", *parts]}
            frame = data.lazy() if request.param == "lazy" else data
            out = frame.select(**calls).lazy().collect()
        row = out.row(0, named=True)
        assert [row[name] for name in parts] == pytest.approx(
            [row["score"][n] for n in parts.values()]
        )
        return row["score"]

    return call


@pytest.fixture(params=SCORERS)
def scorer(request):
    """`scorer(data, predictions, by, **options)`: the table of scores of `y`."""
    return SCORERS[request.param]


@pytest.fixture(scope="session")
def trial():
    return pl.read_csv(EXAMPLES / "data" / "trial.csv")


@pytest.fixture(scope="session")
def penguins():
    return pl.read_csv(EXAMPLES / "data" / "penguins.csv", null_values="NA")


@pytest.fixture(scope="session")
def anscombe():
    return pl.read_csv(EXAMPLES / "data" / "anscombe.csv")
