import pytest

from farm.behaviours.breaker import Breaker, Verdict


def converse(breaker, lines, pause, *, answering=True):
    verdicts = []
    for line in range(lines):
        verdicts.append(breaker.judge("Pell", line * pause))
        if answering:
            breaker.spoke()
    return verdicts


@pytest.mark.parametrize(("pause", "exchanges"), [(1, 20), (600, 100)])
def test_an_exchange_that_never_pauses_is_broken(pause, exchanges):
    assert converse(Breaker(), exchanges + 1, pause) == [Verdict.DELIVER] * exchanges + [Verdict.BREAK]


def test_somebody_who_gets_no_answer_is_no_loop():
    assert set(converse(Breaker(), 500, 1, answering=False)) == {Verdict.DELIVER}


def test_only_that_sender_is_dropped_and_only_until_it_has_been_silent():
    breaker = Breaker()
    converse(breaker, 21, 1)
    assert breaker.judge("Orla", 21) is Verdict.DELIVER
    assert [breaker.judge("pell", at) for at in (40, 69, 99)] == [Verdict.DROP, Verdict.DROP, Verdict.DELIVER]
