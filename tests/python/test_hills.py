import numpy as np
import pytest
from helpers import circle

import hairpin

HILLS = {"height_range": 0.1, "max_bank": 0.15}


def test_hills_keep_the_plan_and_the_ground_meets_the_road(backend):
    flat, hilly = (hairpin.generate(4, backend=backend, **keys) for keys in ({}, HILLS))
    np.testing.assert_allclose(flat.center, hilly.center, atol=1e-4)
    assert not hasattr(flat, "height") and 0 < np.ptp(hilly[0].height) <= 0.1
    ground = hilly.ground(hilly.center[:, :20])
    np.testing.assert_allclose(ground.ground_height, hilly.height[:, :20], atol=1e-5)


def test_heights_come_back_from_a_file_and_from_a_road(tmp_path):
    tracks = hairpin.generate(3, backend="cpu", **HILLS)
    tracks.save(tmp_path / "hills.npz")
    assert np.array_equal(hairpin.load(tmp_path / "hills.npz").bank, tracks.bank)
    ring = circle(50)
    road = hairpin.HillyRoad(ring, 4, 4, height=0.1 * ring[:, 1], bank=-0.1)
    back = hairpin.Pipeline.from_roads([road]).tracks()[0].to_road()
    np.testing.assert_allclose(back.height, road.height, atol=1e-5)
    np.testing.assert_allclose(back.bank, -0.1, atol=1e-6)


def test_grids_and_walls_follow_their_pipeline(backend):
    pipeline = hairpin.Pipeline(3, backend=backend, **HILLS)
    grids, walls = hairpin.Grids(pipeline, (24, 32)), hairpin.Walls(pipeline, 40)
    before = np.array(grids.heightfield), np.array(walls.position)
    pipeline.regenerate(slots=[1])
    for old, new in zip(before, [grids.heightfield, walls.position], strict=True):
        assert (old != new.numpy()).reshape(3, -1).any(1).tolist() == [False, True, False]
    steps = np.stack(np.meshgrid(np.arange(32), np.arange(24)), -1)
    nodes = grids.corner[:, None, None] + grids.cell_size[:, None, None, None] * steps
    seen = pipeline.tracks().ask(nodes, ground=True)
    inside = np.minimum(seen.left_distance, seen.right_distance)
    np.testing.assert_allclose(grids.signed_distance, inside, atol=1e-4)
    on_road = inside > 0
    np.testing.assert_allclose(grids.heightfield[on_road], seen.ground_height[on_road], atol=1e-4)


def test_a_wrong_shape_is_named():
    with pytest.raises(ValueError, match="`shape` must be"):
        hairpin.Grids(hairpin.generate(1), (1, 2, 3))
