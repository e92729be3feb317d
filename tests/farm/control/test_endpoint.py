from farm.control.endpoint import Endpoint, publish


def test_publishing_clears_away_the_draft_of_a_farm_that_was_killed(tmp_path):
    (tmp_path / ".control.json.x1y2").write_text("{")
    publish(tmp_path, Endpoint(*"abcde", pid=1))
    assert [path.name for path in tmp_path.iterdir()] == ["control.json"]
