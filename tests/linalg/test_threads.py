import pytest
from hypothesis import given
from hypothesis import strategies as st
from threadpoolctl import threadpool_info, threadpool_limits

from gradspca.linalg._threads import bands, each, threaded_bands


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
