import multiprocessing

import pytest

import gradspca


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
def test_a_fork_gets_its_answer_and_ends_though_the_parent_has_workers(frame):
    def run():
        return gradspca.stability(frame, 1, lam=0.5, n_subsamples=2, n_jobs=2).tolist()

    expected, context = run(), multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)
    child = context.Process(target=lambda: sender.send(run()))
    child.start()
    child.join(120)
    ended = child.exitcode
    child.kill()
    assert ended == 0
    assert receiver.recv() == expected
