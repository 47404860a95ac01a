import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from threadpoolctl import threadpool_info, threadpool_limits

import gradspca
from gradspca.linalg import _threads
from gradspca.linalg._threads import bands, each, threaded_bands
from tests.synthetic import modules

torch = pytest.importorskip("torch")


@given(st.integers(0, 5000), st.integers(0, 10**6))
def test_bands_cover_each_row_once(count, width):
    assert [i for band in bands(count, width) for i in range(count)[band]] == list(range(count))


def test_results_keep_their_order_and_errors_arrive():
    with threadpool_limits(2), threaded_bands():
        assert each(lambda x: -x, range(500)) == [-x for x in range(500)]
        with pytest.raises(ZeroDivisionError):
            each(lambda x: 1 / (x - 250), range(500))


def test_blas_gets_its_threads_back_after_an_error():
    before = threadpool_info()
    with pytest.raises(KeyboardInterrupt), threaded_bands():
        raise KeyboardInterrupt
    assert threadpool_info() == before


def blas_limits():
    return [lib["num_threads"] for lib in threadpool_info() if lib["user_api"] == "blas"]


@pytest.mark.parametrize("first_to_end", [0, 1])
def test_overlapping_fits_give_blas_its_threads_back(first_to_end):
    before, holds = blas_limits(), [threaded_bands(), threaded_bands()]
    with ThreadPoolExecutor(1) as one, ThreadPoolExecutor(1) as other:
        threads, last = [one, other], 1 - first_to_end
        for thread, hold in zip(threads, holds, strict=True):
            thread.submit(hold.__enter__).result()
        threads[first_to_end].submit(holds[first_to_end].__exit__, None, None, None).result()
        seen = threads[last].submit(each, lambda _: min(blas_limits()), range(4)).result()
        threads[last].submit(holds[last].__exit__, None, None, None).result()
        assert seen == [1] * 4
        assert blas_limits() == before
        with threadpool_limits(1):
            assert max(blas_limits()) == 1


class PerThreadBlas(threading.local):
    """As OpenMP builds are."""

    def __init__(self, num_threads):
        self.num_threads = num_threads

    def set_num_threads(self, count):
        self.num_threads = count


def use_libraries(monkeypatch, *libraries):
    controller = SimpleNamespace(lib_controllers=libraries, limit=nullcontext)
    monkeypatch.setattr(_threads, "_blas", lambda: controller)


def test_helpers_limit_a_blas_that_counts_by_thread_beside_a_serial_one(monkeypatch):
    library, meeting = PerThreadBlas(3), threading.Barrier(3, timeout=30)
    use_libraries(monkeypatch, PerThreadBlas(1), library)
    with threaded_bands():
        assert each(lambda _: (meeting.wait(), library.num_threads)[1], range(3)) == [1] * 3
    assert library.num_threads == 3


@pytest.mark.parametrize(("variable", "expected"), [("", 6), ("2", 2)])
def test_without_a_known_blas_the_cores_are_used(monkeypatch, variable, expected):
    use_libraries(monkeypatch)
    monkeypatch.setattr("joblib.cpu_count", lambda: 6)
    monkeypatch.setenv("VECLIB_MAXIMUM_THREADS", variable)
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    with _threads.hold_blas() as threads:
        assert threads == expected


@pytest.mark.usefixtures("quiet")
def test_torch_stays_in_the_thread_whose_modes_apply(monkeypatch):
    monkeypatch.setattr("gradspca.linalg._tiled._DEVICE_HEIGHT", 64)
    values = modules(60, 400, [150, 100], seed=0).to_numpy()
    expected = gradspca.fit(values, 2, lam=0.2)
    with threadpool_limits(2), torch.inference_mode():
        fit = gradspca.fit(torch.tensor(values), 2, lam=0.2)
        assert len(gradspca.discover_modules(torch.tensor(values))) == 2
        adam = gradspca.fit(torch.tensor(values[:, :20]), 1, lam=0.2, solver="adam", tol=0.01)
    assert fit.objective == pytest.approx(expected.objective, rel=2e-3)
    assert adam.converged
