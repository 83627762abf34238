"""Swaps hilly tracks in one compiled MuJoCo model, without a file, and rolls a ball on each.

pip install . mujoco
python examples/mujoco_swap.py
"""

import mujoco
import numpy as np

import hairpin

BOXES, NODES, RADIUS = 200, 384, 0.1

# The midphase's tree of boxes is built when a model is compiled, so it would not follow a swap.
MODEL = f"""
<mujoco>
  <option><flag midphase="disable"/></option>
  <asset><hfield name="ground" nrow="{NODES}" ncol="{NODES}" size="1 1 1 1"/></asset>
  <worldbody>
    <geom type="hfield" hfield="ground"/>
    {'<geom type="box" size="1 1 1"/>' * 2 * BOXES}
    <body><freejoint/><geom type="sphere" size="{RADIUS}"/></body>
  </worldbody>
</mujoco>"""


def swap(model: mujoco.MjModel, grids: hairpin.Grids, walls: hairpin.Walls, slot: int) -> None:
    heights, half = grids.heightfield[slot], 0.5 * (NODES - 1) * grids.cell_size[slot]
    lowest, rise = heights.min(), max(np.ptp(heights), 1e-3)
    model.hfield_data[:] = ((heights - lowest) / rise).ravel()
    model.hfield_size[0] = half, half, rise, 1
    model.geom_pos[0] = *(grids.corner[slot] + half), lowest
    model.geom_size[0] = half, half, max(rise, 1)

    boxes = slice(1, 1 + 2 * BOXES)
    model.geom_pos[boxes] = walls.position[slot].reshape(-1, 3)
    # MuJoCo's quaternions start with w.
    model.geom_quat[boxes] = np.roll(walls.orientation[slot].reshape(-1, 4), 1, axis=1)
    model.geom_size[boxes] = walls.half_size[slot].reshape(-1, 3)

    # What the compiler worked out from the old sizes and poses.
    fixed = slice(0, boxes.stop)
    model.geom_rbound[fixed] = np.linalg.norm(model.geom_size[fixed], axis=1)
    model.geom_aabb[fixed] = np.c_[np.zeros((boxes.stop, 3)), model.geom_size[fixed]]
    model.geom_sameframe[fixed] = 0


def main() -> None:
    pipeline = hairpin.Pipeline(1, preset="f1tenth", height_range=2, max_bank=0.1, backend="cpu")
    grids, walls = hairpin.Grids(pipeline, NODES), hairpin.Walls(pipeline, BOXES, height=0.4)
    model = mujoco.MjModel.from_xml_string(MODEL)
    data = mujoco.MjData(model)
    for _ in range(5):
        pipeline.regenerate(slots=[0])
        swap(model, grids, walls, 0)
        tracks = pipeline.tracks()
        start = tracks.ground(tracks.spawn(start=hairpin.Anywhere()))
        mujoco.mj_resetData(model, data)
        data.qpos[:3], data.qvel[0] = start.position[0] + [0, 0, 2 * RADIUS], 2
        mujoco.mj_step(model, data, nstep=2000)
        ball = tracks.ask(data.qpos[None, :2], ground=True)
        above = data.qpos[2] - RADIUS - ball.ground_height[0]
        inside = min(ball.left_distance[0], ball.right_distance[0])
        print(f"track {tracks.seed[0]}: the ball is {above:+.3f} m up, {inside:.2f} m from a wall")
        if abs(above) > 0.01 or inside < 0:
            raise SystemExit("it has left the road")


if __name__ == "__main__":
    main()
