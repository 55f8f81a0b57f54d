import numpy as np
import pandas as pd
import pytest
from pytest import approx

import mosbounds
from pooling import InputError
from tests.calibration.designs import Design


def separate_tests(design, errors, rng):
    for name in "abc":
        scores, test = design.draw(errors, rng)
        test.items["src"] = name + test.items["src"].astype(str)
        yield name, scores, test


def results_of(tests, **options):
    return {
        name: mosbounds.compare(x, test, mapping="linear", **options) for name, x, test in tests
    }


def joined(results):
    return mosbounds.benchmark(results).table


@pytest.mark.slow
def test_holds_its_level_and_averages_in_z():
    rng, significant = np.random.default_rng(0), []
    for _ in range(60):
        bench = mosbounds.benchmark(results_of(separate_tests(Design(6), (1, 1), rng)))
        row = bench.table.loc["1"]
        significant.append(row["p_value"] < 0.05)
    assert np.arctanh(row["plcc"]) == approx(
        np.mean([np.arctanh(bench.by_test.loc[(name, "1"), "plcc"]) for name in "abc"])
    )
    assert np.mean(significant) <= 0.1


def test_the_floor_is_how_far_fresh_panels_move_the_combined_gain():
    rng = np.random.default_rng(0)
    tests, gains = list(separate_tests(Design(6, votes=30), (1, 1), rng)), []
    floor = joined(results_of(tests)).loc["1", "noise_floor"]
    for _ in range(400):
        z = []
        for _, scores, test in tests:
            mos = rng.binomial(120, (test.values("quality") - 1) / 4)
            z.append(np.arctanh(np.corrcoef(mos, scores.T)[0, 1:]))
        gains.append(np.diff(np.tanh(np.mean(z, axis=0))))
    assert floor == approx(1.96 * np.std(gains), rel=0.2)


def test_mixed_mappings_are_refused():
    tests = list(separate_tests(Design(6), (1, 1), np.random.default_rng(0)))
    with pytest.raises(InputError, match="differ in `mapping=`"):
        joined(results_of(tests) | {"b": mosbounds.compare(*tests[1][1:])})


def test_rmse_verdicts_do_not_depend_on_one_tests_scale():
    tests = list(separate_tests(Design(12), (1, 0.6, 0.9, 1.2), np.random.default_rng(0)))
    before = joined(results_of(tests, statistic="rmse"))
    name, scores, test = tests[0]
    wider = mosbounds.read_votes(test.votes.assign(vote=25 * (test.votes["vote"] - 1)), (0, 100))
    wider.items["src"] = test.items["src"]
    after = joined(results_of([(name, scores, wider), *tests[1:]], statistic="rmse"))
    columns = ["rmse", "gain", "gain_low", "gain_high", "noise_floor"]
    pd.testing.assert_frame_equal(after[columns], before[columns] * 25 ** (1 / 3))
    assert after["verdict"].equals(before["verdict"]) and "better" in set(after["verdict"])


def test_a_sign_reversed_in_one_test_is_noted():
    tests = list(separate_tests(Design(6), (1, 1), np.random.default_rng(0)))
    tests[2][1]["1"] *= -1
    notes = joined(results_of(tests))["note"]
    assert notes.to_dict() == {"0": "", "1": "Its sign was reversed from the data in c."}


def test_other_results_are_refused_by_name():
    with pytest.raises(InputError, match="not DataFrame"):
        mosbounds.benchmark(dict.fromkeys("xy", pd.DataFrame()), statistic="srcc")
    with pytest.raises(InputError, match="not DataFrame"):
        mosbounds.plan(pd.DataFrame())
