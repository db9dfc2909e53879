from concurrent.futures import ThreadPoolExecutor

import pytest
from threadpoolctl import threadpool_info

from bosonlab._threads import serial_blas, spread


def blas_threads():
    return {library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"}


def test_blas_is_serial_in_any_thread_and_then_restored():
    def inside():
        with serial_blas():
            return blas_threads()

    inside()
    before = blas_threads()
    with ThreadPoolExecutor(1) as pool:
        assert [inside(), pool.submit(inside).result(), inside()] == [{1}] * 3
        assert blas_threads() == before


def test_spread_keeps_the_order_nests_and_passes_errors_on():
    assert spread(lambda row: sum(spread(abs, range(-row, 0))), range(50)) == [n * (n + 1) // 2 for n in range(50)]
    with pytest.raises(ZeroDivisionError):
        spread(lambda number: 1 / number, range(-50, 50))
