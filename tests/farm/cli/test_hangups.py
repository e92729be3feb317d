import pytest

from farm.cli import hangups
from farm.cli.hangups import Hangups, Meaning

pytestmark = pytest.mark.skipif(not hasattr(hangups.signal, "SIGHUP"), reason="Windows has no SIGHUP")


@pytest.mark.parametrize(
    ("closes_at", "nohup", "meaning"),
    [
        pytest.param(99, False, Meaning.RELOAD, id="an open terminal"),
        pytest.param(5, False, Meaning.STOP, id="as it closes"),
        pytest.param(4.8, False, Meaning.STOP, id="passed on by the shell afterwards"),
        pytest.param(5.2, False, Meaning.STOP, id="passed on by the shell beforehand"),
        pytest.param(3, False, Meaning.RELOAD, id="closed earlier, after disown"),
        pytest.param(7, False, Meaning.RELOAD, id="closed later, after disown"),
        pytest.param(0, False, Meaning.RELOAD, id="never had one"),
        pytest.param(5, True, Meaning.RELOAD, id="a nohup that leaves the input on the terminal"),
    ],
)
def test_sighup_stops_the_farm_only_if_it_comes_with_the_loss_of_the_terminal(
    monkeypatch, closes_at, nohup, meaning
):
    now, handlers, meanings = 0, [], []
    before = hangups.signal.SIG_IGN if nohup else hangups.signal.SIG_DFL
    with monkeypatch.context() as patch:
        patch.setattr(hangups, "_on_terminal", lambda: {0} if now < closes_at else set())
        patch.setattr(hangups, "_disconnect", lambda _: None)
        patch.setattr(hangups.signal, "signal", lambda _, handler: handlers.append(handler) or before)
        patch.setattr(hangups.time, "monotonic", lambda: now)
        watched = Hangups()
        watched.listen()
        for tenth in range(100):
            if (now := tenth / 10) == 5:
                handlers[0](1, None)
            meanings.append(watched.poll(now))
    assert list(filter(None, meanings)) == [meaning]
