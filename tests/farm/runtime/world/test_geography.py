"""Cells, distances, map coordinates and stamps."""

import math

import pytest

from farm.runtime.world.geography import distance, facing, global_metres, map_coordinates, outdoors_at
from farm.runtime.world.position import is_newer
from farm.wire.position import Position

SHOUSHI = Position(cell=0xDA55001D, origin=(86.5, 108.5, 20.0))


@pytest.mark.parametrize(
    ("position", "printed"),
    [
        (SHOUSHI, "33.5S, 72.7E"),
        (Position(cell=0x10F00001, origin=(12, 12, 0)), "90.0N, 89.1W"),
        (Position(cell=0x7F7F0025, origin=(97, 97, 0)), "0.0N, 0.0E"),
        (Position(cell=0x016C01BC, origin=(49.2, -31.9, 0)), None),
    ],
)
def test_map_coordinates_are_north_first_and_outdoors_only(position, printed):
    assert map_coordinates(position) == printed


def test_global_metres_lead_back_to_the_cell():
    assert global_metres(SHOUSHI) == (192 * 0xDA + 86.5, 192 * 0x55 + 108.5, 20)
    assert outdoors_at(global_metres(SHOUSHI)) == SHOUSHI


def test_a_point_off_the_world_gets_the_nearest_cell():
    assert outdoors_at((-1, 50000, 0)).cell == 0x00FF0008


def test_distance_crosses_landblocks():
    assert (
        distance(Position(cell=0x01010039, origin=(190, 0, 0)), Position(cell=0x02010001, origin=(1, 4, 0)))
        == 5
    )


def test_the_identity_faces_north_and_east_is_a_turn_to_the_right():
    assert facing(0, 1) == (1, 0, 0, 0)
    assert facing(1, 0) == pytest.approx((math.sqrt(0.5), 0, 0, -math.sqrt(0.5)))


@pytest.mark.parametrize(("older", "newer"), [(1, 2), (0, 32767), (32768, 0), (65535, 0)])
def test_stamps_wrap(older, newer):
    assert (is_newer(newer, older), is_newer(older, newer), is_newer(older, older)) == (True, False, False)
