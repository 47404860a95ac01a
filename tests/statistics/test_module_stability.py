import numpy as np
import pandas as pd
import pytest

import gradspca
from gradspca.statistics._module_stability import balanced_subsamples
from tests.synthetic import modules


@pytest.mark.usefixtures("quiet")
def test_it_is_what_searches_of_the_subsamples_give():
    values, donors = modules(48, 150, [15, 10, 8], 5, (0.6, 1.8)), np.arange(48) // 2
    batch = pd.Series(np.arange(48) % 3, values.index, name="batch").astype(str)
    options = {"correlation": "spearman", "mask": np.arange(150) != 3, "random_state": 7}
    found = gradspca.discover_modules(values, covariates=batch, **options)
    result = gradspca.module_stability(
        values, found, n_subsamples=4, blocks=donors, covariates=batch
    )
    again = [
        gradspca.discover_modules(values.iloc[rows], covariates=batch.iloc[rows], **options).genes
        for rows in balanced_subsamples(donors, 4, 0.8, 0)
    ]
    for name, genes in found.genes.items():

        def jaccard(other, own=frozenset(genes)):
            return len(own & set(other)) / len(own | set(other))

        best = [max(x.values(), key=jaccard) for x in again]
        assert result.table.loc[name, "jaccard"] == pytest.approx(np.mean(list(map(jaccard, best))))
        frequency = result.members["frequency"][result.members["module"] == name]
        assert frequency.to_dict() == {x: np.mean([x in y for y in best]) for x in genes}
    assert result.members["frequency"].min() < 1


@pytest.mark.parametrize(("n_donors", "count"), [(20, 5), (23, 7)])
def test_all_donors_are_left_out_equally_often(n_donors, count):
    donors = np.arange(2 * n_donors) // 2
    draws = balanced_subsamples(donors, count, 0.8, 0)
    kept = np.array([np.bincount(donors[rows], minlength=n_donors) for rows in draws])
    assert set(kept.ravel()) == {0, 2}
    assert set((kept > 0).sum(axis=1)) == {round(0.8 * n_donors)}
    assert np.ptp((kept > 0).sum(axis=0)) == (n_donors % 5 > 0)


@pytest.mark.usefixtures("quiet")
def test_a_module_that_rests_on_one_sample_is_unstable(frame):
    values = frame.copy()
    values.iloc[0, 100:110] += 30
    table = gradspca.find_modules(gradspca.fit(values, 4, lam=0.5))
    recovered = gradspca.module_stability(values, table, share=0.5).table["recovered"]
    assert 0.2 < recovered.pop(table.loc["g100", "module"]) < 0.8
    assert (recovered == 1).all()


@pytest.mark.slow
def test_processes_change_nothing(frame, found):
    one, two = (gradspca.module_stability(frame, found, n_subsamples=4, n_jobs=n) for n in (1, 2))
    pd.testing.assert_frame_equal(one.members, two.members)


def test_what_cannot_be_repeated(frame, found):
    with pytest.raises(ValueError, match="does not say how they were found"):
        gradspca.module_stability(frame, pd.DataFrame(found.members.to_dict()))
    with pytest.raises(ValueError, match="'g0' of the modules is missing"):
        gradspca.module_stability(frame.drop(columns="g0"), found)
    noise = modules(40, 120, [], seed=0)
    assert gradspca.module_stability(noise, gradspca.discover_modules(noise)).table.empty
