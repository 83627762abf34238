import itertools
from types import SimpleNamespace

import mujoco
import numpy as np
import pytest
import shapely
import tomllib
from roads import hairpin
from scenes import MESH_READERS, assert_khronos_reports_nothing, read_mjcf
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

MILLIMETRE = 0.001
SIGNS = np.array(list(itertools.product([-1, 1], repeat=3)))
SETTINGS = {
    "crazyflie": ["--preset=crazyflie"],
    "fpv": ["--preset=fpv"],
    "rolled": ["--preset=fpv", "--set=max_gate_roll=0.5"],
}
both_layouts = pytest.mark.parametrize("option", ["--track=0", "--tile"])


def generate(path, *options):
    hairpin("gates", "--backend=cpu", "--set=difficulty=1", *options, "-o", path)
    with np.load(path) as file:
        assert file["valid"].all()
        sizes = "gate_width", "gate_frame", "gate_depth", "drone_radius", "arena"
        return [
            SimpleNamespace(
                source=path,
                position=file["position"][index, :count].astype(float),
                rotation=Rotation.from_quat(file["orientation"][index, :count]),
                line=file["line"][index, : file["line_count"][index]],
                **{key: file[key][index] for key in sizes},
            )
            for index, count in enumerate(file["count"])
        ]


@pytest.fixture(scope="module", params=SETTINGS)
def courses(request, tmp_path_factory):
    path = tmp_path_factory.mktemp(request.param) / "gates.npz"
    return generate(path, "--count=5", *SETTINGS[request.param])


def export(courses, path, *options):
    hairpin("convert", courses[0].source, *options, "-o", path)
    return path


def assert_is_frame(course, number, points, volume):
    """`points` lie on the gate's frame and include all its corners."""
    own = course.rotation[number].inv().apply(points - course.position[number])
    inner, outer = course.gate_width / 2, course.gate_width / 2 + course.gate_frame
    corners = np.vstack([SIGNS * [course.gate_depth / 2, half, half] for half in (inner, outer)])
    assert KDTree(own).query(corners)[0].max() < MILLIMETRE
    assert np.abs(np.abs(own[:, 0]) - course.gate_depth / 2).max() < MILLIMETRE
    reach = np.abs(own[:, 1:]).max(1)
    assert inner - MILLIMETRE < reach.min() < reach.max() < outer + MILLIMETRE
    assert volume == pytest.approx(4 * (outer**2 - inner**2) * course.gate_depth, rel=0.01)


def assert_apart(courses, origins):
    arenas = [
        shapely.box(*(origin[:2] - course.arena[:2] / 2), *(origin[:2] + course.arena[:2] / 2))
        for course, origin in zip(courses, origins, strict=True)
    ]
    assert all(first.disjoint(second) for first, second in itertools.combinations(arenas, 2))


@both_layouts
@pytest.mark.parametrize("kind", MESH_READERS)
def test_meshes_have_every_frame(courses, tmp_path, kind, option):
    path = export(courses, tmp_path / f"a.{kind}", option)
    meshes, origins = MESH_READERS[kind](path)
    if option != "--tile":
        courses, origins = courses[:1], np.zeros((1, 2))
    assert_apart(courses, origins)
    for index, course in enumerate(courses):
        prefix, origin = f"track_{index:04}_" * (option == "--tile"), [*origins[index], 0]
        floor = meshes.pop(f"{prefix}floor").bounds - origin
        assert np.abs(floor - np.outer([-1, 1], course.arena * [0.5, 0.5, 0])).max() < MILLIMETRE
        for number in range(len(course.position)):
            frame = meshes.pop(f"{prefix}gate_{number}_frame")
            assert_is_frame(course, number, frame.vertices - origin, frame.volume)
    assert not meshes
    if kind == "glb":
        assert_khronos_reports_nothing(path)


@both_layouts
def test_a_drone_in_mujoco_clears_the_frames_and_hits_their_bars(courses, tmp_path, option):
    drone = f'<body><freejoint/><geom size="{courses[0].drone_radius}"/></body>'
    path = export(courses, tmp_path / "a.xml", option)
    model, data = read_mjcf(path, f"<worldbody>{drone}</worldbody>")

    def touched(point):
        data.qpos[:3] = point
        mujoco.mj_fwdPosition(model, data)
        return {model.body(body).name for body in model.geom_bodyid[data.contact.geom].flat} - {""}

    names = [f"track_{i:04}" for i in range(len(courses))] if option == "--tile" else ["track"]
    courses, origins = courses[: len(names)], [data.body(name).xpos.copy() for name in names]
    assert_apart(courses, origins)
    assert model.ngeom == 2 + 4 * sum(len(course.position) for course in courses)
    for course, name, origin in zip(courses, names, origins, strict=True):
        assert not any(touched(origin + point) for point in course.line)
        bars = np.array([[0, 1, 0], [0, -1, 0], [0, 0, 1], [0, 0, -1]])
        bars = bars * (course.gate_width + course.gate_frame) / 2
        for number, position in enumerate(course.position):
            gate = model.body(f"{name}_gate_{number}")
            boxes = np.flatnonzero(model.geom_bodyid == gate.id)
            corners = [
                data.geom_xpos[b] + (SIGNS * model.geom_size[b]) @ data.geom_xmat[b].reshape(3, 3).T
                for b in boxes
            ]
            volume = 8 * model.geom_size[boxes].prod(1).sum()
            assert_is_frame(course, number, np.vstack(corners) - origin, volume)
            for bar in course.rotation[number].apply(bars):
                assert gate.name in touched(origin + position + bar)


@pytest.mark.parametrize("name", SETTINGS)
def test_lsy_has_the_poses(tmp_path, name):
    """lsy_drone_racing is not on PyPI, so this follows its `load_track`."""
    courses = generate(tmp_path / "a.npz", "--count=40", *SETTINGS[name])
    files = sorted(export(courses, tmp_path / "lsy", "--format=lsy").iterdir())
    for course, path in zip(courses, files, strict=True):
        track = tomllib.loads(path.read_text())["env"]["track"]
        position, angles = ([gate[key] for gate in track["gates"]] for key in ("pos", "rpy"))
        np.testing.assert_allclose(position, course.position, atol=1e-5)
        assert (Rotation.from_euler("xyz", angles).inv() * course.rotation).magnitude().max() < 1e-5
        (drone,) = track["drones"]
        assert set(drone) == {"pos", "rpy", "vel", "ang_vel"}
    if name != "crazyflie":
        assert min(course.rotation.apply([1, 0, 0])[:, 2].min() for course in courses) < -0.999


def test_lsy_has_an_obstacle_under_the_floor(courses, tmp_path):
    """Its environment cannot be built without one. A pole hangs down from its `pos`."""
    path = export(courses, tmp_path / "a.toml", "--track=0")
    obstacles = tomllib.loads(path.read_text())["env"]["track"]["obstacles"]
    assert [obstacle["pos"][2] < -0.1 for obstacle in obstacles] == [True]
