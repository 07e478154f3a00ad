"""Lags, hindsight marks, rules and notes on their way through pandas."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from backtest import DataError, Dataset, LookAheadError, Predictors
from signals import PLS
from signals.series import full_sample, real_time
from tests.support.markets import months, simulated, typed

BASE = simulated(48)
RAW = pd.DataFrame(np.random.default_rng(0).uniform(1, 2, (48, 3)), months(48))
READ = Predictors(
    RAW.set_axis(["free", "late", "fitted"], axis=1),
    {"late": 2},
    ["fitted"],
    {"late": "sum"},
    notes={"late": "A guess."},
)
DATA = Dataset(BASE.returns, 0.0, READ)
PLAIN = pd.Series(np.linspace(1, 2, 48), months(48), name="plain")
FREE, LATE, FITTED, BOTH = (0, False), (2, False), (0, True), (2, True)
BOTH_SIDES = pytest.mark.skipif(
    not PLAIN.sub(DATA.returns).attrs, reason="this pandas keeps only the left operand's attrs"
)


def timing(predictors):
    data = Dataset(BASE.returns, 0.0, predictors)
    joined = Dataset(BASE.returns, 0.0).join(predictors, lags=0)
    assert (joined.lags, joined.hindsight) == (data.lags, data.hindsight)
    assert set(data.notes) == {name for name, lag in data.lags.items() if lag}
    return [(lag, name in data.hindsight) for name, lag in data.lags.items()]


@pytest.fixture(params=["dataset", "reader"])
def table(request):
    return DATA.predictors if request.param == "dataset" else READ.frame.copy()


@pytest.mark.parametrize(
    "change",
    [
        lambda p: p,
        lambda p: p.iloc[3:],
        lambda p: p.loc["2001":"2002"],
        lambda p: p[p.free > 0],
        lambda p: p.dropna().copy(),
        lambda p: p.rename(columns=str.upper),
        lambda p: p.add_prefix("my "),
        lambda p: p.set_axis(["a", "b", "c"], axis=1),
        lambda p: p.to_timestamp(),
        lambda p: p.reset_index().set_index("date"),
        lambda p: 100 * p - 1,
        lambda p: p - p.shift(),
        lambda p: (p - p.mean()) / p.std(),
        lambda p: np.log(p).diff().ffill(),
        lambda p: p.rolling(3).mean(),
        lambda p: p.ewm(span=3).mean(),
        lambda p: p.expanding().max(),
        lambda p: p.apply(lambda column: column.cumsum()),
        lambda p: p.groupby(p.index.asfreq("Q")).last(),
        lambda p: p.astype("float32").round(2),
        lambda p: p.sub(PLAIN, axis=0),
        lambda p: pd.concat([p.iloc[:9], p.iloc[9:]]),
        lambda p: pd.concat([p.free, p.late, p.fitted], axis=1),
        lambda p: pd.concat({"a": p.free, "b": p.late, "c": p.fitted}, axis=1),
        lambda p: p[["free"]].join(p[["late", "fitted"]]),
        lambda p: p[["free"]].merge(p[["late", "fitted"]], on="date"),
        lambda p: p[["free"]].assign(b=p.late, c=lambda _: p.fitted),
        lambda p: pickle.loads(pickle.dumps(p)),
    ],
)
def test_each_column_keeps_its_own_marks(table, change):
    assert timing(change(table.rename_axis("date"))) == [FREE, LATE, FITTED]


@pytest.mark.parametrize(
    ("indexer", "key"),
    [("loc", np.s_[:, "b"]), ("loc", np.s_[:, ["b"]]), ("iloc", np.s_[:, 1])],
)
def test_a_column_written_through_an_indexer_takes_on_the_marks(table, indexer, key):
    def change(p):
        made = p[["free"]].assign(b=p.free, c=p.fitted)
        getattr(made, indexer)[key] = p.late.to_frame("b") if key[1] == ["b"] else p.late
        return made

    assert timing(change(table.rename_axis("date"))) == [FREE, LATE, FITTED]


@pytest.mark.parametrize(
    ("make", "expected"),
    [
        (lambda p: p["late"], LATE),
        (lambda p: p.loc[:, "fitted"], FITTED),
        (lambda p: p.iloc[5:, 1], LATE),
        (lambda p: p.pop("late"), LATE),
        (lambda p: p.free.diff(12), FREE),
        (lambda p: p.late.rolling(3).mean(), LATE),
        (lambda p: p.rolling(3)["late"].mean(), LATE),
        (lambda p: p.free.rolling(6).corr(p.fitted), FITTED),
        (lambda p: p.late + p.fitted, BOTH),
        (lambda p: PLAIN * p.fitted + p.late, BOTH),
        pytest.param(lambda p: PLAIN.sub(p.late), LATE, marks=BOTH_SIDES),
        (lambda p: p.free.sub(p.late, fill_value=0), LATE),
        (lambda p: p.free.rdiv(p.fitted), FITTED),
        (lambda p: np.maximum(p.free, p.late), LATE),
        (lambda p: p.fitted > p.free, FITTED),
        (lambda p: (p.free > p.fitted) & p.free.gt(p.late), BOTH),
        (lambda p: p.free.where(p.fitted > 1.5, p.late), BOTH),
        (lambda p: p.free.fillna(p.late), LATE),
        (lambda p: p.mean(axis=1), BOTH),
        (lambda p: p[["free", "late"]].sum(axis=1), LATE),
        (lambda p: p[["free"]].div(p.late, axis=0)["free"], LATE),
        pytest.param(lambda p: p.eval("free * fitted"), FITTED, marks=BOTH_SIDES),
        (lambda p: p.eval("late * fitted"), BOTH),
        (lambda p: p.assign(free=p.free * p.fitted)["free"], FITTED),
        (lambda p: p.assign(mine=PLAIN)["mine"], FREE),
        (lambda p: p[["free"]].rename(columns={"free": "late"})["late"], FREE),
        (lambda p: p.rename(columns={"free": "fitted", "fitted": "free"})["free"], FITTED),
        (lambda p: p.fitted.to_frame("y")["y"], FITTED),
        (lambda p: pd.concat([p.free[:9], p.fitted[9:]]), FITTED),
        (lambda p: pd.concat([p[["free"]], p.fitted], axis=1)["fitted"], FITTED),
        (lambda p: np.maximum(PLAIN, p.late), LATE),
        (lambda p: pd.concat([p, PLAIN], axis=1)["plain"], FREE),
    ],
)
def test_a_computed_column_has_the_strictest_marks_of_its_parts(table, make, expected):
    assert timing(make(table).rename("z")) == [expected]


@pytest.mark.parametrize(
    "strip",
    [
        lambda p: pd.DataFrame({"a": PLAIN, "b": p.late[9:], "c": p.fitted}),
        lambda p: pd.concat([PLAIN, p[["late", "fitted"]].add_prefix("my ")], axis=1),
        lambda p: PLAIN.to_frame().assign(b=p.late.to_numpy(), c=p.fitted),
    ],
)
def test_a_copy_without_marks_is_known_by_its_values(table, strip):
    bare = strip(table)
    for data in (
        DATA.join(bare, lags=0),
        Dataset(DATA.returns, 0.0, bare),
        Dataset(BASE.returns, DATA.risk_free, bare),
    ):
        assert [(data.lags[name], name in data.hindsight) for name in bare] == [FREE, LATE, FITTED]
    assert DATA.join(bare, lags={bare.columns[1]: 0}).lags[bare.columns[1]] == 0


def test_changes_in_place_count(table):
    table["free"] += table["fitted"]
    table.columns = ["a", "b", "c"]
    assert timing(table) == [FITTED, LATE, FITTED]
    assert timing(DATA.predictors) == timing(READ.frame) == [FREE, LATE, FITTED]


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize(
    "change",
    [
        lambda column, other: column.__iadd__(other),
        lambda column, other: column.__setitem__(other > 1.5, 0),
        lambda column, other: column.mask(column > 1.5, other, inplace=True),
        lambda column, other: column.update(other),
    ],
)
def test_a_column_changed_in_place_marks_its_table_if_that_changed_too(table, change):
    column = table["free"]
    change(column, table["fitted"])
    assert timing(column) == [FITTED]
    reached = not np.array_equal(table["free"], RAW[0])
    assert timing(table) == [FITTED if reached else FREE, LATE, FITTED]


def test_predictors_share_no_memory_with_the_table_that_they_were_given():
    given = RAW.copy()
    predictors = Predictors(given)
    given.iloc[0, 0] = predictors.frame.iloc[1, 0] = 99.0
    assert (predictors.frame.iloc[0, 0], given.iloc[1, 0]) == (RAW.iloc[0, 0], RAW.iloc[1, 0])


def test_lost_marks_are_refused_until_the_column_is_named(table):
    lost = table.groupby(table.index.year).rolling(2).mean().droplevel(0)[["late"]]
    with pytest.raises(DataError, match=r"pandas lost.*lags=\{'late'"):
        BASE.join(lost, lags=0)
    assert BASE.join(lost, lags={"late": 2}).lags["late"] == 2


def test_a_marked_table_is_saved_like_any_other(table, tmp_path):
    table.to_parquet(tmp_path / "saved.parquet")
    assert_array_equal(pd.read_parquet(tmp_path / "saved.parquet"), RAW)
    assert table.to_csv() == pd.DataFrame(table).to_csv()


def test_a_rule_holds_for_the_original_values_only(table):
    both = table[["late"]].iloc[1:].assign(mean=table["late"].rolling(2).mean())
    year = Dataset(BASE.returns, 0.0, both).resample(12).published().loc["2001"]
    assert year["late"] == pytest.approx(RAW[1]["2000-11":"2001-10"].sum())
    assert year["mean"] == pytest.approx(RAW[1]["2001-09":"2001-10"].mean())


def test_only_naming_a_column_shortens_its_lag(table):
    for given in (table, READ):
        assert Dataset(BASE.returns, 0.0, given, 1).lags == {"free": 1, "late": 2, "fitted": 1}
        assert BASE.join(given, lags=3).lags["late"] == 3
        assert BASE.join(given, lags={"free": 1}).lags["late"] == 2
        assert BASE.join(given, lags={"late": 0}).lags["late"] == 0


def test_a_quarterly_column_is_quarterly_again():
    quarters = pd.period_range("2000Q1", periods=8, freq="Q")
    data = typed([0.01] * 24).join(pd.Series(1.0, quarters, name="q"), 0, rules={"q": "sum"})
    again = Dataset(data.returns, 0.0, data.predictors)
    assert_array_equal(again.published(), data.published())
    assert again.resample(12).published()["q"].tolist() == [4, 4]


class TestDerived:
    def test_hindsight_travels_through_release_and_derive(self):
        data = DATA.release("fitted").derive(a=lambda f: 2 * f.fitted, b=lambda f: f.a + f.free)
        assert data.hindsight == data.released == ("fitted", "a", "b")
        for table in (data.predictors, data.published()):
            with pytest.raises(LookAheadError, match="'b' was made with hindsight"):
                Dataset(data.returns, 0.0, table[["b"]]).derive(c=lambda f: f.b)

    def test_notes_travel_to_what_reads_the_column_and_no_further(self):
        data = DATA.derive(a=lambda f: f.late.diff(), b=lambda f: f.a**2, c=lambda f: f.free)
        assert data.resample(3).notes == dict.fromkeys(["late", "a", "b"], "A guess.")

    def test_a_full_sample_is_hindsight(self):
        index = PLS(["x1", "x2"])
        assert BASE.join(full_sample(index, BASE).rename("z"), lags=0).hindsight == ("z",)
        assert BASE.join(real_time(index, BASE).rename("z"), lags=0).hindsight == ()

    @pytest.mark.parametrize(("column", "expected"), [("free", FREE), ("fitted", FITTED)])
    def test_real_time_is_hindsight_if_it_reads_some(self, column, expected):
        assert timing(real_time(column, DATA.release("fitted"))) == [expected]
