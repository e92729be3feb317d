"""Runs commands with their output broken, and writes how each ended. It forks, to import only once."""

import json
import os
import sys
import traceback
from pathlib import Path

from farm.cli.entry import main
from farm.cli.main import app


def break_output(way):
    if way == "missing":
        os.closerange(1, 3)
        sys.stdout = sys.stderr = None
        return
    broken = os.open("/dev/full", os.O_WRONLY)
    if way == "closed":
        reading, broken = os.pipe()
        os.close(reading)
    os.dup2(broken, 1)
    os.dup2(broken, 2)


def run(way, words, results):
    sys.argv = ["farm", *words.split()]
    break_output(way)
    try:
        main()
        ending = 0
    except SystemExit as error:
        ending = error.code
    except BaseException:  # noqa: BLE001 - it is the result
        ending = traceback.format_exc()
    with results.open("a") as file:
        file.write(json.dumps([way, words, ending]) + "\n")


if __name__ == "__main__":
    app(["--help"], standalone_mode=False)
    for case in json.load(sys.stdin):
        if child := os.fork():
            os.waitpid(child, 0)
        else:
            run(*case, Path(sys.argv[1]))
            os._exit(0)
