import itertools
from dataclasses import dataclass
from xml.etree import ElementTree

import carla
import mujoco
import numpy as np
import pytest
import shapely
from roads import CENTIMETRE, Road, hairpin, surveyed
from scenes import (
    MESH_READERS,
    assert_asam_reports_nothing,
    assert_khronos_reports_nothing,
    read_mjcf,
)
from scipy.spatial import KDTree

PRESETS = {
    "f1tenth": ["height_range=2"],
    "kart": ["height_range=12"],
    "grand-prix": ["height_range=60", "max_grade=0.12", "min_vertical_radius=400"],
}
UP = np.array([0, 0, 1.0])
CAR = """<option timestep="0.004" integrator="implicitfast"/>
<worldbody><body name="car"><freejoint/><geom type="box" size="0.2 0.08 0.02" mass="3"/>
{}</body></worldbody>
<actuator><position joint="steer0" kp="5"/><position joint="steer1" kp="5"/>
<velocity joint="roll2" kv="0.02"/><velocity joint="roll3" kv="0.02"/></actuator>"""
WHEEL = """<body pos="{x} {y} 0">{steer}<joint name="roll{number}" axis="0 1 0" armature="1e-4"/>
<geom size="0.05" mass="0.2"/></body>"""
STEER = '<joint name="steer{}" axis="0 0 1" damping="0.2" armature="0.005"/>'


@dataclass
class Hills(Road):
    """Its lines have z too."""

    @classmethod
    def raised(cls, road, height, bank):
        def lift(line, side):
            width = np.hypot(*(line - road.center).T)
            return np.column_stack([line, height + side * width * np.tan(bank)])

        return cls(road.source, lift(road.center, 0), lift(road.left, 1), lift(road.right, -1))

    def moved(self, by):
        lines = self.center, self.left, self.right
        return Hills(self.source, *(line + [*by[:2], 0] for line in lines))

    def surface(self, step=1):
        """Points across the road, between its sections."""
        left, right = between(self.left)[::step], between(self.right)[::step]
        return np.vstack([right + share * (left - right) for share in (0.01, 0.3, 0.55, 0.99)])


def between(line):
    return (line + np.roll(line, -1, axis=0)) / 2


def generate(preset, path, count=1):
    settings = [f"--set={setting}" for setting in [*PRESETS[preset], "max_bank=0.15"]]
    options = ["--backend=cpu", f"--preset={preset}", f"--count={count}"]
    hairpin("generate", *options, *settings, "-o", path)
    with np.load(path) as file:
        assert file["valid"].all()
        assert (np.abs(file["bank"]).max(1) > 0.1).all()
        assert (np.ptp(file["height"], axis=1) > 1).all()
        keys = "center", "left", "right", "height", "bank"
        rows = [[file[k][i, :n].astype(float) for k in keys] for i, n in enumerate(file["count"])]
    return [Hills.raised(Road(path, *row[:3]), *row[3:]) for row in rows]


def on_a_hill(flat, path):
    """A lopsided road in UTM coordinates, 700 m over the sea."""
    table = np.loadtxt(flat.source, delimiter=",")
    angle = np.linspace(0, 2 * np.pi, len(table), endpoint=False)
    height, bank = 700 + 4 * np.sin(2 * angle), 0.15 * np.cos(3 * angle)
    header = "x_m,y_m,w_tr_right_m,w_tr_left_m,z_m,banking_rad"
    np.savetxt(path, np.column_stack([table, height, bank]), "%.5f", ",", header=header)
    return Hills.raised(Road(path, flat.center, flat.left, flat.right), height, bank)


@pytest.fixture(scope="module", params=[*PRESETS, "surveyed"])
def hills(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    if request.param == "surveyed":
        return on_a_hill(surveyed(folder / "flat.csv"), folder / "hills.csv")
    return generate(request.param, folder / "hills.npz")[0]


@pytest.fixture(scope="module")
def batch(tmp_path_factory):
    return generate("f1tenth", tmp_path_factory.mktemp("batch") / "hills.npz", count=3)


def assert_near(found, expected):
    assert np.shape(found) == np.shape(expected)
    errors = np.reshape(found - expected, (len(found), -1))
    worst = np.linalg.norm(errors, axis=1).max()
    assert worst < CENTIMETRE


def hits_below(mesh, points):
    """Where rays from above meet a mesh, and which of the `points` they pass through."""
    rays = points + 100 * UP, np.tile(-UP, (len(points), 1))
    return mesh.ray.intersects_location(*rays)[:2]


def assert_mesh_has_road(mesh, points):
    hits, rays = hits_below(mesh, points)
    assert len(set(rays)) == len(points)
    assert_near(hits, points[rays])


def assert_heightfield_has_road(model, data, name, points):
    floor = model.geom(name).id
    drops = [mujoco.mj_rayHfield(model, data, floor, point + UP, -UP) for point in points]
    assert_near(np.array(drops), np.ones(len(points)))


def assert_apart(boxes):
    for first, second in itertools.combinations(boxes, 2):
        assert shapely.box(*first.ravel()).disjoint(shapely.box(*second.ravel()))


@pytest.mark.parametrize("kind", MESH_READERS)
def test_meshes_have_the_heights(hills, tmp_path, kind):
    hairpin("convert", hills.source, "--wall-height=1.5", "-o", tmp_path / f"a.{kind}")
    meshes, origin = MESH_READERS[kind](tmp_path / f"a.{kind}")
    assert set(meshes) == {"road", "left_wall", "right_wall", "terrain"}
    hills, road, terrain = hills.moved(-origin), meshes["road"], meshes["terrain"]
    assert_mesh_has_road(road, hills.surface(step=5))
    for name, border in (("left_wall", hills.left), ("right_wall", hills.right)):
        ends = np.vstack([border, border + 1.5 * UP])
        assert KDTree(ends).query(meshes[name].vertices)[0].max() < CENTIMETRE
        assert KDTree(meshes[name].vertices).query(ends)[0].max() < CENTIMETRE
        assert KDTree(terrain.vertices).query(border)[0].max() < CENTIMETRE

    # Together they cover the ground once, face up.
    assert len(hits_below(terrain, hills.surface(step=20))[0]) == 0
    areas = np.concatenate([mesh.triangles_cross[:, 2] / 2 for mesh in (road, terrain)])
    assert areas.min() > 0
    assert areas.sum() == pytest.approx(terrain.extents[:2].prod(), rel=1e-6)


def test_mujoco_has_the_heights(hills, tmp_path):
    model, data = read_mjcf(hills.export("mjcf", tmp_path / "a.xml"))
    points = hills.moved(-model.numeric("track_origin").data).surface()
    assert_heightfield_has_road(model, data, "track_floor", points)


def test_mujoco_has_the_start_and_the_walls(hills, tmp_path):
    model, data = read_mjcf(hills.export("mjcf", tmp_path / "a.xml", "--wall-height=1"))
    hills = hills.moved(-model.numeric("track_origin").data)
    assert_near(data.site("track_start").xpos[None], hills.center[:1])
    hit = np.zeros(1, np.int32)
    for name, border in (("left", hills.left), ("right", hills.right)):
        for start, end in zip(between(hills.center)[::7], between(border)[::7], strict=True):
            reach = np.linalg.norm(end - start)
            ray = start + 0.1 * UP, (end - start) / reach
            assert abs(mujoco.mj_ray(model, data, *ray, None, 1, -1, hit) - reach) < CENTIMETRE
            assert model.body(model.geom_bodyid[hit[0]]).name == f"track_{name}_wall"


def test_carla_has_the_heights_and_the_file_the_banking(hills, tmp_path):
    """CARLA ignores superelevation, so its lane is rolled here about the reference line."""
    text = hills.export("opendrive", tmp_path / "a.xodr").read_text()
    world, document = carla.Map("track", text), ElementTree.fromstring(text)
    if (offset := document.find("header/offset")) is not None:
        hills = hills.moved([-float(offset.get(axis)) for axis in "xy"])
    rows = []
    for road in document.iter("road"):
        records = np.array(
            [[r.get(k) for k in "sabcd"] for r in road.iter("superelevation")], float
        )
        for s in (float(piece.get("s")) for piece in road.iter("geometry")):
            start, *terms = records[records[:, 0] <= s][-1]
            waypoint = world.get_waypoint_xodr(int(road.get("id")), -1, s)
            at, roll = waypoint.transform.location, np.polyval(terms[::-1], s - start)
            rows.append([at.x, -at.y, at.z, roll, waypoint.lane_width])
    middle, (roll, width) = np.array(rows)[:, :3], np.array(rows)[:, 3:].T[..., None]
    assert_near(middle[:, 2], hills.center[:, 2])
    level = (hills.left - hills.right) * [1, 1, 0]
    level /= np.linalg.norm(level, axis=1, keepdims=True)
    across = level * np.cos(roll) + UP * np.sin(roll)
    aside = ((middle - hills.center) * level).sum(1, keepdims=True)
    reference = middle - aside * level
    assert_near(reference + (aside + width / 2) * across, hills.left)
    assert_near(reference + (aside - width / 2) * across, hills.right)


def test_the_checkers_report_nothing(hills, tmp_path):
    assert_khronos_reports_nothing(hills.export("gltf", tmp_path / "a.glb"))
    assert_asam_reports_nothing(hills.export("opendrive", tmp_path / "a.xodr"))


@pytest.mark.parametrize("kind", MESH_READERS)
def test_tiled_meshes_lie_apart_at_their_origins(batch, tmp_path, kind):
    path = tmp_path / f"a.{kind}"
    hairpin("convert", batch[0].source, "--tile", "-o", path)
    meshes, origins = MESH_READERS[kind](path)
    assert len(meshes) == 4 * len(batch)
    for index, (hills, origin) in enumerate(zip(batch, origins, strict=True)):
        assert_mesh_has_road(meshes[f"track_{index:04}_road"], hills.moved(origin).surface(20))
    assert_apart(mesh.bounds[:, :2] for name, mesh in meshes.items() if "terrain" in name)
    if kind == "glb":
        assert_khronos_reports_nothing(path)


def test_tiled_heightfields_lie_apart_at_their_origins(batch, tmp_path):
    model, data = read_mjcf(batch[0].export("mjcf", tmp_path / "a.xml", "--tile"))
    boxes = []
    for index, hills in enumerate(batch):
        name, floor = f"track_{index:04}", f"track_{index:04}_floor"
        assert_heightfield_has_road(model, data, floor, hills.moved(data.body(name).xpos).center)
        boxes.append(data.geom(floor).xpos[:2] + np.outer([-1, 1], model.hfield(floor).size[:2]))
    assert_apart(boxes)


def test_a_car_laps_in_mujoco(batch, tmp_path):
    hills, wheelbase, speed = batch[0], 0.32, 2.5
    wheels = "".join(
        WHEEL.format(x=x * wheelbase / 2, y=y * 0.14, number=n, steer=STEER.format(n) * (x > 0))
        for n, (x, y) in enumerate(itertools.product([1, -1], repeat=2))
    )
    path = hills.export("mjcf", tmp_path / "a.xml", "--track=0")
    model, data = read_mjcf(path, CAR.format(wheels))
    start, car, floor = data.site("track_start"), data.body("car"), model.geom("track_floor").id
    data.qpos[:7] = *(start.xpos + 0.06 * UP), *model.site("track_start").quat
    data.ctrl[2:] = speed / 0.05
    ring, driven, before = shapely.LinearRing(hills.center), 0, 0
    while driven < ring.length:
        mujoco.mj_step(model, data, nstep=10)
        place, axes = shapely.Point(car.xpos[:2]), car.xmat.reshape(3, 3)
        along = ring.project(place)
        driven += (along - before + 1) % ring.length - 1
        before, nearest = along, ring.interpolate(along)
        assert place.distance(nearest) < 0.5
        assert abs(car.xpos[2] - 0.05 - nearest.z) < 0.05
        assert axes[2, 2] > 0.95
        assert (data.contact.geom == floor).any(axis=1).all()
        assert data.time < 1.3 * ring.length / speed
        ahead, left, _ = (ring.interpolate((along + 1) % ring.length).coords[0] - car.xpos) @ axes
        data.ctrl[:2] = np.arctan(2 * wheelbase * left / (ahead**2 + left**2))
