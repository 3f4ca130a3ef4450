"""scikit-learn's own checks, where they apply."""

import pytest
from sklearn.base import is_classifier
from sklearn.utils.estimator_checks import parametrize_with_checks

import factorbook as fb
from factorbook.features.tables import as_table


class TwoColumns:
    """The checks pass any number of columns; a model of pairs takes the first two."""

    def fit(self, X, y):
        super().fit(self.pairs(X), y)
        self.n_features_in_ = as_table(X).shape[1]
        return self

    def predict(self, X):
        return super().predict(self.pairs(X))

    def pairs(self, X):
        """They also pass fractions, which are ids only under these names."""
        table = as_table(X).iloc[:, :2]
        return table.set_axis(["user", "item"][: table.shape[1]], axis=1)

    def __sklearn_tags__(self):
        tags = super().__sklearn_tags__()
        tags.regressor_tags.poor_score = True  # the checks' signal is in another column
        return tags


class Baseline(TwoColumns, fb.Baseline):
    pass


class MaskedNMF(TwoColumns, fb.MaskedNMF):
    pass


class HierarchicalFM(TwoColumns, fb.HierarchicalFM):
    pass


ESTIMATORS = [
    Baseline(penalty=0.1),
    MaskedNMF(penalty=0.1),
    fb.SgdFM(weight_penalty=0.1, factor_penalty=1),
    fb.AlsFM(weight_penalty=0.1, factor_penalty=1),
    fb.GibbsFM(rank=2, n_iter=60),
    fb.GibbsFMClassifier(rank=2, n_iter=60),
    HierarchicalFM(rank=2, n_iter=8),
    fb.Vectorizer(),
]
OWN_WORDS = "refused, in our own words (see the contract tests)"
NOT_APPLICABLE = {
    "check_complex_data": "any value can be an id",
    "check_estimators_empty_data_messages": OWN_WORDS,
    "check_estimators_nan_inf": "a missing id is an unknown id when predicting",
    "check_n_features_in_after_fitting": OWN_WORDS,
}


def not_applicable(estimator):
    if isinstance(estimator, fb.Vectorizer):
        return NOT_APPLICABLE
    found = NOT_APPLICABLE | {"check_supervised_y_2d": "one column needs no warning"}
    if not isinstance(estimator, TwoColumns):  # to an FM, fractions are a matrix
        del found["check_estimators_nan_inf"]
    if is_classifier(estimator):
        del found["check_supervised_y_2d"]
        found["check_classifiers_classes"] = "three words have no order"
        found["check_classifiers_train"] = "a table to predict may have more columns"
    for kind in ("dense", "sparse"):
        found[f"check_sample_weight_equivalence_on_{kind}_data"] = (
            "equal only up to float32 or Monte Carlo error (see test_fm_input.py)"
        )
    return found


# The checks predict for random numbers, which the models of pairs have never seen.
@pytest.mark.filterwarnings("ignore::factorbook.UnknownIdWarning")
@pytest.mark.filterwarnings("ignore:.* rows repeat a pair of 0 and 1")
@parametrize_with_checks(
    ESTIMATORS, expected_failed_checks=not_applicable, xfail_strict=True
)
@pytest.mark.slow
def test_sklearn_check(estimator, check):
    check(estimator)
