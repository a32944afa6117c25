"""The library's messages, with the way on given as an option of the command."""

import re

from exactmarkov.errors import MarkovError

_ADVICE = {
    r"pass columns=True": "add --columns",
    r"leave out columns=True": "leave out --columns",
    r"columns=True is": "--columns is",
    r"embedded=True": "--embedded",
    r'say assume=(".*?")': r"add --assume \1",
    r"use MarkovProcess\b(?!\.)": "make the kind process",
    r"use MarkovChain\b(?!\.)": "make the kind chain",
    r"give the kind as chain or process": "add --kind chain or --kind process",
    r'give the kind as "process"': "add --kind process",
    r"name its encoding": "name its --encoding",
}


def reworded(error: MarkovError) -> str:
    """Return an error's message for someone who is not writing Python."""
    message = str(error)
    for call, option in _ADVICE.items():
        message = re.sub(call, option, message)
    return message
