import numpy as np
import trimesh
from roads import assert_close
from scenes import assert_khronos_reports_nothing


def test_trimesh_finds_the_road_and_walls(road, tmp_path):
    path = road.export("gltf", tmp_path / "track.glb", "--wall-height=1.5")
    scene = trimesh.load(path, process=False)
    expected = {
        "road": [(road.right, 0), (road.left, 0)],
        "left_wall": [(road.left, 0), (road.left, 1.5)],
        "right_wall": [(road.right, 1.5), (road.right, 0)],
    }
    assert set(scene.geometry) == set(expected)
    for name, edges in expected.items():
        mesh = scene.geometry[name]
        ground = mesh.vertices[:, [0, 2]] * [1, -1] + scene.metadata["origin"]
        for first, (border, height) in enumerate(edges):
            assert_close(ground[first::2], np.vstack([border, border[:1]]))
            assert (mesh.vertices[first::2, 1] == height).all()
        # Triangles wind the way that their normals point: up, or towards the road.
        normals = mesh.vertex_normals
        assert ((normals[mesh.faces[:, 0]] * mesh.face_normals).sum(1) > 0.5).all()
        if name == "road":
            assert np.allclose(normals, [0, 1, 0])
        else:
            runs = np.diff(mesh.vertices[::2], axis=0)
            runs /= np.linalg.norm(runs, axis=1)[:, None]
            between = runs + np.roll(runs, 1, axis=0)
            assert np.abs((normals[:-2:2] * between).sum(1)).max() < 0.01
            inward = road.center - edges[0][0]
            assert ((normals[:-2:2, [0, 2]] * [1, -1] * inward).sum(1) > 0).all()
        along = mesh.visual.uv[::2, 1]
        assert len(set(np.sign(np.diff(along)))) == 1
        assert (along[-1] - along[0]).is_integer()


def test_the_khronos_validator_reports_nothing(road, tmp_path):
    assert_khronos_reports_nothing(road.export("gltf", tmp_path / "track.glb"))
