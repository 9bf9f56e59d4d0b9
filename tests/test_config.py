import pytest

from rgbdlab.config import configure
from rgbdlab.errors import InputError


def test_text_from_a_command_line_is_converted():
    config = configure("diffrgbd", steps="7", lr="1e-2", tcem="off")
    assert (config.steps, config.lr, config.tcem) == (7, 0.01, False)


@pytest.mark.parametrize(
    "arguments, settings, message",
    [
        (["dtmnet"], {}, "diffrgbd, dtminet"),
        (["dtminet", "labtop"], {}, "smoke, laptop, paper"),
        (["dtminet"], {"stpes": 1}, "no setting stpes.*steps"),
        (["dtminet"], {"side": 100}, "side=100.*multiple of 32"),
        (["dtminet"], {"decoder": "unet"}, "'dense'.*'plain'"),
        (["dtminet"], {"lr": "nan"}, "lr=nan"),
        (["diffrgbd"], {"width": 32}, "multiple of 24"),
    ],
)
def test_errors_name_the_valid_values(arguments, settings, message):
    with pytest.raises(InputError, match=message):
        configure(*arguments, **settings)


@pytest.mark.parametrize(
    "network, epochs", [("diffrgbd", 150), ("dtminet", 200)]
)
def test_paper_runs_last_as_long_as_the_papers_say(network, epochs):
    config = configure(network, "paper")
    assert round(config.steps * config.batch_size / 2985) == epochs
