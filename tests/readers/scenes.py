"""Scenes as their readers see them, with z up, and the checkers of two formats."""

import json
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import mujoco
import numpy as np
import trimesh
from pxr import Usd, UsdGeom

Z_UP = trimesh.transformations.rotation_matrix(np.pi / 2, [1, 0, 0])
QC_CONFIG = """<Config><Param name="InputFile" value="{}"/>
<CheckerBundle application="xodrBundle"><Param name="resultFile" value="report.xqar"/>
</CheckerBundle></Config>"""


def read_gltf(path):
    """Each mesh by name, where it stands, and the scene's `origin` or `origins`."""
    scene, meshes = trimesh.load(path, process=False), {}
    for node in scene.graph.nodes_geometry:
        transform, name = scene.graph[node]
        points = trimesh.transform_points(scene.geometry[name].vertices, Z_UP @ transform)
        meshes[node] = trimesh.Trimesh(points, scene.geometry[name].faces, process=False)
    return meshes, np.array(scene.metadata.get("origins", scene.metadata.get("origin")))


def read_usd(path):
    """The same as `read_gltf`, with a mesh's path under the root as its name."""
    stage, meshes = Usd.Stage.Open(str(path)), {}
    assert UsdGeom.GetStageUpAxis(stage) == "Z"
    assert UsdGeom.GetStageMetersPerUnit(stage) == 1
    root = stage.GetDefaultPrim()
    for prim in Usd.PrimRange(root):
        if mesh := UsdGeom.Mesh(prim):
            assert "PhysicsCollisionAPI" in prim.GetAppliedSchemas()
            assert set(mesh.GetFaceVertexCountsAttr().Get()) == {3}
            transform = np.array(mesh.ComputeLocalToWorldTransform(Usd.TimeCode.Default())).T
            points = trimesh.transform_points(np.array(mesh.GetPointsAttr().Get()), transform)
            faces = np.array(mesh.GetFaceVertexIndicesAttr().Get()).reshape(-1, 3)
            name = "_".join(str(prim.GetPath()).split("/")[2:])
            meshes[name] = trimesh.Trimesh(points, faces, process=False)
    origins = root.GetAttribute("hairpin:origins") or root.GetAttribute("hairpin:shift")
    return meshes, np.array(origins.Get())[..., :2] if origins else None


MESH_READERS = {"glb": read_gltf, "usda": read_usd}


def read_mjcf(path, bodies=""):
    """A model that includes the file and adds `bodies`, and its data."""
    world = path.with_name("world.xml")
    world.write_text(f'<mujoco><include file="{path.name}"/>{bodies}</mujoco>')
    model = mujoco.MjModel.from_xml_path(str(world))
    data = mujoco.MjData(model)
    mujoco.mj_forward(model, data)
    return model, data


def assert_khronos_reports_nothing(path):
    script = Path(__file__).with_name("validate_gltf.js")
    issues = json.loads(subprocess.check_output(["node", script, path]))
    assert issues["numErrors"] == issues["numWarnings"] == 0, issues["messages"]


def assert_asam_reports_nothing(path):
    path.with_name("config.xml").write_text(QC_CONFIG.format(path.name))
    command = [sys.executable, "-m", "qc_opendrive.main", "-c", "config.xml"]
    subprocess.run(command, cwd=path.parent, check=True, capture_output=True)
    # It exits with 0 whatever it finds.
    report = ElementTree.parse(path.with_name("report.xqar"))
    assert [issue.get("description") for issue in report.iter("Issue")] == []
    statuses = [checker.get("status") for checker in report.iter("Checker")]
    assert "error" not in statuses
    assert statuses.count("completed") >= 20
