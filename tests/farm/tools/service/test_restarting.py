import signal
import sys

import pytest

from farm.tools.service.restarting import keep_running

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the stand-in farm is a shell script")


@pytest.mark.parametrize(
    "third_run", ["exit 0", "exit 2", "trap 'exit 1' TERM; while kill $PPID; do sleep 0.05; done"]
)
def test_failures_are_restarted_but_not_a_stop_or_a_bad_config(tmp_path, third_run):
    runs = tmp_path / "runs"
    farm = f'echo >> "$0"; case $(($(wc -l < "$0"))) in 1) exit 1;; 2) kill -9 $$;; 3) {third_run};; esac'
    handler = signal.getsignal(signal.SIGTERM)
    try:
        keep_running(["sh", "-c", farm, str(runs)], delay=0)
    finally:
        signal.signal(signal.SIGTERM, handler)
    assert runs.read_text() == "\n" * 3
