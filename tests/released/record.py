"""Records a release's pins: `PYTHONPATH=CHECKOUT:. python -P tests/released/record.py VERSION`."""

import sys

from tests.released import declared, pins

release = pins.DATA / sys.argv[1]
release.mkdir(exist_ok=True)
for topic, describe in declared.TOPICS.items():
    pins.write(release, topic, describe())
