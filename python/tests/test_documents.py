import doctest
import re
import runpy
from pathlib import Path

import pytest

import gridweave
from gridweave import _commands, _policies, _queues, envs

PACKAGE = Path(__file__).resolve().parents[1]
PROJECT = PACKAGE.parent
PAGES = [*PROJECT.glob("*.md"), *PROJECT.glob("*/README.md"), *PROJECT.glob("docs/**/*.md")]


@pytest.mark.parametrize(
    "page", [str(page.relative_to(PROJECT)) for page in PAGES if "```python" in page.read_text()]
)
def test_the_examples_of_a_page_run(page):
    blocks = re.findall(r"```python\n(.*?)```", (PROJECT / page).read_text(), re.DOTALL)
    assert blocks
    exec("\n".join(blocks), {"__name__": "tutorial"})


@pytest.mark.parametrize("module", [gridweave, _commands, _policies, _queues, envs])
def test_the_examples_in_docstrings_hold(module):
    failed, tried = doctest.testmod(module)
    assert tried and not failed


def test_a_learned_order_beats_submit_order_on_later_jobs(kth):
    main = runpy.run_path(str(PACKAGE / "examples/learn_queue_order.py"))["main"]
    waits = main(str(kth), 100)
    assert waits["learned"] < 0.9 * waits["submit-order"]
