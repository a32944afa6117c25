"""The benchmark is a command, `python tests/benchmark`, and no part of the test suite."""

collect_ignore_glob = ["*.py"]
