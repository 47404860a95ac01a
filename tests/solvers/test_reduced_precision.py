import pytest

import gradspca
from gradspca.linalg._arrays import keeps_float32

torch = pytest.importorskip("torch")


class ProductTypes(torch.overrides.TorchFunctionMode):
    def __init__(self):
        super().__init__()
        self.seen = set()

    def __torch_function__(self, function, types, arguments=(), options=None):
        result = function(*arguments, **(options or {}))
        if "matmul" in function.__name__:
            self.seen.add(result.dtype)
        return result


@pytest.fixture(autouse=True)
def _all_on_the_device(monkeypatch):
    monkeypatch.setattr("gradspca.linalg._arrays.FEWEST_ON_DEVICE", 0)


@pytest.fixture
def lowered():
    torch.set_float32_matmul_precision("medium")
    yield
    torch.set_float32_matmul_precision("highest")


def product_types(frame):
    with ProductTypes() as watcher:
        assert gradspca.fit(torch.tensor(frame.to_numpy()), 3, lam=0.5).converged
    return watcher.seen


def test_float32_is_used_where_it_is_float32(frame):
    assert keeps_float32(torch.device("cuda"))
    assert product_types(frame) == {torch.float32, torch.float64}


def test_a_lowered_precision_is_avoided(frame, lowered):
    assert not keeps_float32(torch.device("cuda"))
    assert product_types(frame) == {torch.float64}


def test_autocast_is_avoided(frame):
    with torch.autocast("cpu"):
        assert product_types(frame) == {torch.float64}
