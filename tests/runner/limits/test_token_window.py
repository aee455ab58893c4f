import pytest

from judgemeter.runner.limits.ticket import Ticket
from judgemeter.runner.limits.token_window import TokenWindow


@pytest.mark.parametrize(("tokens", "wait"), [(10, 0), (11, 0.3), (41, 0.6)])
def test_a_call_waits_until_enough_tokens_have_left_the_window(tokens, wait):
    window = TokenWindow()
    for number, moment in enumerate((0.0, 0.3, 0.6)):
        window.add(Ticket(number, moment, 30))
    window.add(Ticket(3, 0.65, 30, rejected=True))
    assert window.wait(0.7, tokens, 100) == pytest.approx(wait, abs=0.01)
