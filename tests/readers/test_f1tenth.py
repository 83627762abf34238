"""F1TENTH's loader is not on PyPI, so these tests follow its rules."""

import numpy as np
import pytest
import shapely
import yaml
from PIL import Image
from roads import Road, distances
from scipy import ndimage

KEYS = {"image", "resolution", "origin", "negate", "occupied_thresh", "free_thresh"}


@pytest.mark.parametrize("name", ["ring", 'a: b #"c" & é', "two\nlines\x85"])
def test_the_road_is_free_and_sealed(road, tmp_path, name):
    folder = road.export("f1tenth", tmp_path / name)
    assert len(list(folder.iterdir())) == 5
    road.assert_same(Road.from_table(folder / f"{name}_centerline.csv"))
    spec = yaml.safe_load((folder / f"{name}_map.yaml").read_bytes())
    assert spec == yaml.safe_load((folder / f"{name}.yaml").read_bytes())
    assert set(spec) == KEYS
    assert spec["image"] == f"{name}_map.png"
    assert spec["negate"] == spec["origin"][2] == 0
    pixel, corner = spec["resolution"], np.array(spec["origin"][:2])
    with Image.open(folder / spec["image"]) as image:
        assert image.mode == "L"
        wall = np.flipud(np.asarray(image)) <= 128

    def cells(points):
        return tuple(((points - corner) // pixel).astype(int).T[::-1])

    walls = corner + (np.argwhere(wall)[:, ::-1] + 0.5) * pixel
    off_border = np.minimum(distances(walls, road.left), distances(walls, road.right))
    assert off_border.max() <= pixel

    # Even with diagonal steps, the road reaches neither the infield nor the outside.
    regions, _ = ndimage.label(~wall, structure=np.ones((3, 3)))
    (on_road,) = set(regions[cells(road.center)])
    assert on_road != 0
    borders = shapely.Polygon(road.left), shapely.Polygon(road.right)
    surface = shapely.symmetric_difference(*borders)
    free = (regions == on_road).sum() * pixel**2
    assert surface.area - surface.length * pixel < free < surface.area
