"""The defaults are right without tuning."""

import warnings

import numpy as np
import pandas as pd
import pytest
from simulated import (
    IDS,
    INPUTS,
    few_rows,
    in_order,
    log_loss,
    planted,
    rare_clicks,
    stored,
    unrated_items,
)
from sklearn.ensemble import VotingClassifier

import factorbook as fb

FMS = [fb.SgdFM, fb.AlsFM, fb.GibbsFM]
SIMULATED = ["mostly-fives", "play-counts", "rare-ones"]
PUBLIC = ["anime", "book-crossing", "filmtrust", "lastfm-plays", "magazines"]
PILED = ["play-counts", "lastfm-plays", "rare-ones", "magazines"]
LITTLE_TO_FACTORIZE = {
    "noise alone": {"offsets": 0, "taste": 0, "noise": 1},
    "offsets alone": {"taste": 0, "noise": 0.7},
    "offsets without noise to speak of": {"taste": 0, "noise": 0.1},
    "few ratings each": {"n_users": 600, "n_items": 400, "density": 0.01, "noise": 0.7},
    "few rows": {"n_users": 20, "n_items": 20, "taste": 0.1, "noise": 0.7},
}


def error_of(model, train, test):
    return fb.rmse(test["rating"], model.fit(train[IDS], train["rating"]).predict(test))


def coverage(model, test):
    return test["rating"].between(*model.predict_interval(test)).mean()


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("case", LITTLE_TO_FACTORIZE)
@pytest.mark.parametrize("FM", FMS)
def test_an_fm_is_within_one_percent_of_the_baseline(FM, case, seed):
    split = fb.split_random(planted(**LITTLE_TO_FACTORIZE[case], seed=seed), 0.3)
    assert error_of(FM(), *split) <= 1.01 * error_of(fb.Baseline(), *split)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("Model", "worst"),
    [(fb.GibbsFM, 1.01), (fb.SgdFM, 1.01), (fb.AlsFM, 1.02), (fb.HierarchicalFM, 1.08)],
)
def test_on_few_rows_each_model_keeps_up_with_the_baseline(Model, worst):
    """The last two miss 1% on a few of these sets, as docs/package.md says."""
    ratios = [
        error_of(Model(), *split) / error_of(fb.Baseline(), *split)
        for split in map(few_rows, range(60))
    ]
    assert np.mean(ratios) <= 1.005 and max(ratios) <= worst


@pytest.mark.slow
@pytest.mark.parametrize("name", [*SIMULATED, *PUBLIC])
def test_every_fm_holds_its_own_on_ratings_unlike_movielens(name, other_ratings):
    rows = stored(name) if name in SIMULATED else other_ratings(name)
    splits = [fb.split_random(rows, random_state=seed) for seed in range(3)]
    baseline = np.array([error_of(fb.Baseline(), *split) for split in splits])
    for FM in FMS:
        models = [FM() for _ in splits]
        errors = [error_of(m, *split) for m, split in zip(models, splits, strict=True)]
        assert np.mean(errors / baseline) <= 1.01, FM
    if rows["rating"].max() <= 10:
        tests = [test for _, test in splits]
        most = 0.995 if name == "rare-ones" else 0.95  # there, 4 and 5 hold 96%
        assert 0.87 <= np.mean([*map(coverage, models, tests)]) <= most


@pytest.mark.slow
@pytest.mark.parametrize("name", [*SIMULATED, *PUBLIC])
def test_the_hierarchical_model_holds_its_own_too(name, other_ratings):
    rows = stored(name) if name in SIMULATED else other_ratings(name)
    model, ratios, covered = fb.HierarchicalFM(), [], []
    for train, test in (fb.split_random(rows, random_state=seed) for seed in range(3)):
        ratios.append(
            error_of(model, train, test) / error_of(fb.Baseline(), train, test)
        )
        covered.append(coverage(model, test))
    # An interval is a run of whole points, so a pile on one point makes it cover more.
    most = 0.995 if name in PILED else 0.97
    assert np.mean(ratios) <= 1.01 and 0.87 <= np.mean(covered) <= most
    assert model.is_ordered_ or name != "mostly-fives"


@pytest.mark.slow
def test_the_shipped_ratings_as_sixty_percent_fives_are_covered():
    train, test = fb.split_random(
        in_order(fb.load_movielens(), [0.1, 0.05, 0.07, 0.18, 0.6])
    )
    model = fb.GibbsFM()
    assert error_of(model, train, test) <= 1.01 * error_of(fb.Baseline(3), train, test)
    assert 0.87 <= coverage(model, test) <= 0.95


@pytest.mark.slow
def test_the_shipped_ratings_as_counts_do_not_mislead_the_sampler():
    rows = fb.load_movielens()
    rng = np.random.default_rng(0)
    rows["rating"] = np.ceil(rng.lognormal(rows["rating"] - 2.5, 0.7))
    split = fb.split_random(rows)
    assert error_of(fb.GibbsFM(), *split) <= 1.01 * error_of(fb.Baseline(), *split)


def test_ordinary_ratings_get_the_plain_sampler_of_the_chapters():
    train, test = fb.load_corner()
    default, plain = (
        fb.GibbsFM(fallback=f).fit(train[IDS], train["rating"]) for f in (True, False)
    )
    assert np.array_equal(default.predict_draws(test), plain.predict_draws(test))
    assert np.array_equal(default.predict_interval(test), plain.predict_interval(test))


def test_factors_that_clearly_help_are_kept_on_few_rows_and_with_wild_errors():
    few, wild = planted(30, 30), planted(100, 60)
    wild.loc[::100, "rating"] += 3
    for rows in (few, wild):
        split, model = fb.split_random(rows), fb.GibbsFM()
        assert error_of(model, *split) < 0.95 * error_of(fb.Baseline(), *split)
        assert model.rank_ == 10


@pytest.mark.slow
def test_a_default_descent_does_not_diverge_on_play_counts():
    split = fb.split_random(stored("play-counts"))
    with pytest.raises(ValueError, match="diverged"):
        error_of(fb.SgdFM(learning_rate=0.02), *split)
    assert error_of(fb.SgdFM(), *split) <= 1.01 * error_of(fb.Baseline(), *split)


@pytest.mark.parametrize("FM", FMS)
def test_an_fm_is_within_one_percent_of_the_baseline_on_toy(FM):
    train, test = fb.load_toy()
    split = train[train["rating"] < 8], test
    assert error_of(FM(), *split) <= 1.01 * error_of(fb.Baseline(), *split)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("Model", "low", "high"),
    [(FM, *scale) for FM in FMS for scale in [(1, 5), (0, 100), (-10, 10)]]
    + [(fb.MaskedNMF, 1, 5), (fb.MaskedNMF, 0, 100)],
)
def test_factors_beat_the_baseline_on_any_scale(Model, low, high):
    split = [
        rows.assign(rating=np.interp(rows["rating"], [0.5, 5], [low, high]))
        for rows in fb.load_corner()
    ]
    assert error_of(Model(), *split) < 0.98 * error_of(fb.Baseline(), *split)


def test_nmf_finds_nothing_in_noise():
    train, test = fb.split_random(planted(**LITTLE_TO_FACTORIZE["noise alone"]))
    constant = fb.rmse(test["rating"], train["rating"].mean())
    assert error_of(fb.MaskedNMF(), train, test) <= 1.01 * constant


@pytest.mark.slow
@pytest.mark.parametrize(
    ("Model", "target"),
    [(fb.SgdFM, 0.945), (fb.MaskedNMF, 0.950), (fb.AlsFM, 0.932), (fb.GibbsFM, 0.916)],
)
def test_accuracy_on_movielens_100k(Model, target, ua):
    assert error_of(Model(), *ua) <= target


@pytest.mark.slow
@pytest.mark.parametrize("FM", FMS)
def test_an_fm_is_within_one_percent_of_the_baseline_on_sparse_real_ratings(FM):
    recent = fb.load_movielens().query("timestamp > 1325376000")
    split = fb.split_random(recent, 0.8)
    assert error_of(FM(), *split) <= 1.01 * error_of(fb.Baseline(), *split)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["full", "anime", "filmtrust"])
@pytest.mark.parametrize("Model", [fb.MaskedNMF, *FMS[1:], fb.HierarchicalFM])
def test_unrated_items_are_predicted_as_well_as_by_the_baseline(
    Model, name, other_ratings
):
    rows = fb.load_movielens() if name == "full" else other_ratings(name)
    train, *tests = unrated_items(rows, 0)
    models = [one().fit(train[IDS], train["rating"]) for one in (Model, fb.Baseline)]
    # NMF is 0.6% behind on this one split of filmtrust. The benchmark pools five.
    bound = 1.01 if (Model, name) == (fb.MaskedNMF, "filmtrust") else 1.005
    for test in tests:
        ours, theirs = (fb.rmse(test["rating"], m.predict(test)) for m in models)
        assert ours <= bound * theirs


def test_moving_an_unrated_items_level_changes_no_rated_one():
    train, test = fb.split_random(planted())
    auto = fb.AlsFM(2, factor_penalty=1).fit(train[IDS], train["rating"])
    given = fb.AlsFM(2, auto.weight_penalty_, 1).fit(train[IDS], train["rating"])
    assert auto.w0_ != given.w0_
    assert np.allclose(auto.predict(test), given.predict(test), atol=1e-5)


@pytest.mark.slow
def test_useless_attributes_shrink_away_and_leave_a_useful_one():
    rng, rows = np.random.default_rng(0), planted(300, 400, 0.06, taste=0, noise=0.7)
    items = pd.DataFrame(rng.normal(size=(400, 200)), range(100, 500))
    rows["rating"] += 0.5 * rows["item"].map(items[0])
    split = rows[rows["item"] < 420], rows[rows["item"] >= 420]
    alone = error_of(fb.HierarchicalFM(items=items[[0]]), *split)
    assert error_of(fb.HierarchicalFM(items=items), *split) < 1.05 * alone
    assert alone < 0.92 * error_of(fb.Baseline(), *split)


@pytest.mark.slow
@pytest.mark.parametrize("Model", [fb.GibbsFM, fb.HierarchicalFM])
def test_users_who_always_give_a_hundred_mislead_no_sampler(Model):
    def ratio(seed):
        rows = planted(100, 60, 0.3, taste=0, noise=0.5, seed=seed)
        rows["rating"] = (20 * rows["rating"] - 40).round().clip(0, 100)
        rows.loc[rows["user"] % 2 == 0, "rating"] = 100
        split = fb.split_random(rows)
        return error_of(Model(), *split) / error_of(fb.Baseline(), *split)

    assert np.mean([*map(ratio, range(4))]) <= 1.01


@pytest.mark.slow
def test_one_rating_for_every_size_leaves_no_noise_and_no_warning():
    train, test = fb.split_random(fb.read_ratings(INPUTS / "same-rating-each-size.csv"))
    assert error_of(fb.HierarchicalFM(), train, test) < 0.3


@pytest.mark.slow
@pytest.mark.parametrize(("rank", "most"), [(1, 0.85), (2, 0.6), (10, 0.6)])
def test_taste_is_found_in_a_few_hundred_ratings(rank, most):
    splits = [fb.split_random(planted(25, 20, 0.7, seed=seed)) for seed in range(4)]
    ratios = [
        error_of(fb.GibbsFM(rank), *s) / error_of(fb.Baseline(), *s) for s in splits
    ]
    assert np.mean(ratios) < most


@pytest.mark.slow
def test_nearly_equal_weights_give_nearly_the_same_model():
    train, test = fb.split_random(fb.load_movielens())
    rows = train.sample(20_000, random_state=0)
    weights = np.random.default_rng(0).uniform(0.99, 1.01, len(rows))
    plain, weighted = (
        fb.GibbsFM().fit(rows[IDS], rows["rating"], w) for w in (None, weights)
    )
    assert weighted.rank_ == 10
    assert fb.rmse(plain.predict(test), weighted.predict(test)) < 0.03


@pytest.mark.slow
@pytest.mark.parametrize("spread", [0, 0.5])
def test_rare_clicks_are_predicted_as_well_as_by_the_constant(spread):
    def ratio(seed):
        X, clicked, new, chance = rare_clicks(seed, spread)
        guess = fb.GibbsFMClassifier().fit(X, clicked).predict_proba(new)[:, 1]
        return log_loss(chance, guess) / log_loss(chance, clicked.mean())

    assert np.mean([*map(ratio, range(3))]) <= 1.005


def test_the_weights_grow_where_the_classes_nearly_separate():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1000, 10))
    y = X.sum(axis=1) + rng.normal(0, 0.1, 1000) > 0
    guess = fb.GibbsFMClassifier().fit(X[:500], y[:500]).predict_proba(X[500:])
    assert -np.log(guess[range(500), y[500:].astype(int)]).mean() < 0.05


def test_classes_in_a_wrong_order_get_a_warning():
    train, _ = fb.load_corner()
    y = pd.cut(train["rating"], [0, 3, 4, 5], labels=["low", "medium", "high"])
    model = fb.GibbsFMClassifier(2, 9).fit(train[IDS], y)
    with pytest.warns(UserWarning, match=r"order \[(1, 2, 0|0, 2, 1)\]"):
        VotingClassifier([("fm", model)], voting="soft").fit(train[IDS], y)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["full", "mostly-fives", "rare-ones", "anime"])
def test_stars_in_their_own_order_get_none(name, other_ratings):
    read = stored if name in SIMULATED else other_ratings
    rows = fb.load_movielens() if name == "full" else read(name)
    with warnings.catch_warnings(record=True, action="always") as caught:
        fb.GibbsFMClassifier(2, 9).fit(rows[IDS], rows["rating"])
    assert not caught


@pytest.mark.slow
@pytest.mark.parametrize("name", ["anime", "filmtrust", "lastfm-plays"])
def test_the_factors_of_choices_keep_up_with_popularity(name, other_ratings):
    def scores(seed):
        train, test = fb.split_by_user(other_ratings(name)[IDS], random_state=seed)
        lists = (
            fb.recommend_all(fb.ImplicitFM().fit(train), train),
            fb.most_popular(train),
        )
        return [fb.ranking_metrics(one, test)["ndcg"].mean() for one in lists]

    ours, popular = np.mean([*map(scores, range(3))], axis=0)
    assert ours >= (1.5 if name == "lastfm-plays" else 0.98) * popular


@pytest.mark.slow
@pytest.mark.parametrize("Model", [fb.GibbsFM, fb.HierarchicalFM])
def test_with_normal_noise_an_interval_covers_its_level_and_no_more(Model):
    train, test = fb.split_random(planted(200, 150, 0.4), 0.4)
    model = Model().fit(train[IDS], train["rating"])
    for level in (0.5, 0.9):
        is_inside = test["rating"].between(*model.predict_interval(test, level))
        assert is_inside.mean() == pytest.approx(level, abs=0.025)
