from xml.etree import ElementTree

import carla
import numpy as np
import shapely
from roads import CENTIMETRE, assert_close
from scenes import assert_asam_reports_nothing


def position(waypoint):
    """CARLA negates y."""
    return np.array([waypoint.transform.location.x, -waypoint.transform.location.y])


def test_carla_finds_the_lane_between_the_borders(road, tmp_path):
    text = road.export("opendrive", tmp_path / "a <&> b.xodr").read_text()
    world, document = carla.Map("track", text), ElementTree.fromstring(text)
    assert document.find("header").get("name") == "a <&> b"
    offset = document.find("header/offset")
    origin = [0 if offset is None else float(offset.get(axis)) for axis in "xy"]
    lane = [
        world.get_waypoint_xodr(int(element.get("id")), -1, float(piece.get("s")))
        for element in document.iter("road")
        for piece in element.iter("geometry")
    ]
    middle = np.array([position(waypoint) for waypoint in lane]) + origin
    assert_close(middle, (road.left + road.right) / 2)
    widths = np.hypot(*(road.left - road.right).T)
    assert (
        np.abs([waypoint.lane_width for waypoint in lane] - widths).max() < CENTIMETRE
    )


def test_carla_drives_three_laps(road, tmp_path):
    world = carla.Map(
        "track", road.export("opendrive", tmp_path / "a.xodr").read_text()
    )
    waypoint = world.get_waypoint_xodr(1, -1, 0.0)
    path = [position(waypoint)]
    laps = 0
    while laps < 3:
        before = waypoint.road_id
        (waypoint,) = waypoint.next(1.0)
        laps += waypoint.road_id < before
        path.append(position(waypoint))
        assert len(path) < 100_000
    steps = np.hypot(*np.diff(path, axis=0).T)
    assert 0.8 < steps.min() <= steps.max() < 1.2
    lap = shapely.LinearRing((road.left + road.right) / 2).length
    assert abs(steps.sum() / (3 * lap) - 1) < 0.01


def test_the_asam_checker_reports_nothing(road, tmp_path):
    assert_asam_reports_nothing(road.export("opendrive", tmp_path / "track.xodr"))
