"""No answer depends on hash order, or on what was asked before."""

import json
import os
import subprocess
import sys

import pytest
from stress import answers

COUNT = 5


def printed(seed):
    command = [sys.executable, answers.__file__, str(COUNT)]
    output = subprocess.check_output(command, env=os.environ | {"PYTHONHASHSEED": str(seed)})
    return json.loads(output)


@pytest.fixture(scope="module")
def fresh():
    return printed(1)


def test_hash_order(fresh):
    assert printed(2) == fresh


@pytest.mark.parametrize("number", range(COUNT))
def test_order_of_questions(fresh, number):
    assert answers.answers(number, reversed) == fresh[number]
