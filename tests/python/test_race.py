"""Pools, curricula, rivals and the adapters."""

import jax
import numpy as np
import pytest
from helpers import careful, circle
from pettingzoo.test import parallel_api_test, parallel_seed_test

import hairpin
from hairpin.gym import RaceEnv, RaceVectorEnv
from hairpin.jax import step_function
from hairpin.pettingzoo import RaceParallelEnv

REST = np.zeros((8, 2), np.float32)


def short(**options):
    return RaceVectorEnv(8, **{"max_episode_steps": 1, "backend": "cpu", **options})


def drawn(env):
    seeds = [env.step(REST)[4]["track_seed"] for _ in range(40)]
    return set(np.ravel(seeds[4:]).tolist())


def test_every_episode_draws_from_the_pool_by_its_weights(backend):
    env = short(track_seeds=[5, 6, 7], backend=backend)
    assert set(env.reset(seed=0)[1]["track_seed"]) <= {5, 6, 7} == drawn(env)
    env.pipeline.set_weights([0, 1, 0])
    assert drawn(env) == {6}
    assert (env.pipeline.tracks().seed.numpy() == 6).all()


def test_real_circuits_can_be_the_pool():
    roads = [hairpin.Road(circle(radius), 7, 7) for radius in (100, 200)]
    env = short(tracks=hairpin.Pipeline.from_roads(roads, metres=True).tracks())
    env.reset(seed=0)
    assert drawn(env) == {0, 1} and env.bicycle == hairpin.Bicycle.of_preset("grand-prix")
    tracks = env.pipeline.tracks()
    np.testing.assert_allclose(tracks.length, 200 * np.pi * (1 + tracks.seed.numpy()), rtol=1e-3)


def test_a_reset_chooses_tracks_and_refuses_other_options():
    env = short()
    assert env.reset(options={"track_seeds": range(8)})[1]["track_seed"].tolist() == [*range(8)]
    mask = np.arange(8) < 2
    _, info = env.reset(options={"track_seeds": [9] * 8, "reset_mask": mask})
    assert info["track_seed"].tolist() == [9, 9, *range(2, 8)]
    with pytest.raises(ValueError, match="`track_seed` is not an option"):
        env.reset(options={"track_seed": 1})


def test_with_a_list_of_seeds_each_slot_goes_as_one_environment_would():
    envs, one = short(start=hairpin.Anywhere()), RaceEnv(start=hairpin.Anywhere(), backend="cpu")
    observations, _ = envs.reset(seed=list(range(10, 18)))
    assert np.array_equal(observations[3], one.reset(seed=13)[0])


def test_changing_the_pipeline_truncates_and_never_crashes():
    env = short(max_episode_steps=100)
    first = env.reset(seed=0)[1]["track_seed"]
    env.pipeline.configure(half_width=0.07)
    env.pipeline.generate(1)
    _, reward, terminated, truncated, info = env.step(REST)
    assert truncated.all() and not (terminated.any() or reward.any())
    assert np.array_equal(info["track_seed"], first)
    assert np.array_equal(env.step(REST)[4]["track_seed"], hairpin.track_seeds(8, seed=1))


def test_bounds_can_differ_from_track_to_track():
    least = np.linspace(4, 6, 64)
    tracks = hairpin.generate(64, per_track={"min_lap_length": least}, max_attempts=255)
    assert (tracks.length.numpy() >= least).all() and tracks.length.numpy()[0] < 6


def test_cars_race_each_other(backend):
    race = hairpin.Race(2, cars=3, start=hairpin.Grid(3), autoreset="Disabled", backend=backend)
    answers = race.reset(0)
    assert answers.race_position.numpy().tolist() == [[1, 2, 3]] * 2
    for _ in range(1000):
        if answers.done.all():
            break
        answers = race.step(careful(answers.observation.numpy()))
        assert not answers.terminated.any()
    assert answers.race_position.numpy().tolist() == [[1, 2, 3]] * 2
    pace = race.pipeline.tracks().length.numpy() / (0.33 * race.cars.bicycle.limits.top_speed)
    np.testing.assert_allclose(answers.lap_time.numpy()[:, 0], pace, rtol=0.1)


def test_a_car_that_runs_into_another_crashes_with_it():
    race = hairpin.Race(1, cars=2, backend="cpu")
    race.reset(0)
    ahead = race.poses[0, 0]
    race.cars.place([[ahead, ahead + np.float32([0.01, 0, 0])]], [True])
    assert race.step(np.zeros((1, 2, 2))).terminated.all()
    assert (race.seen.rival_clearance.numpy() < 0).all()


def test_a_crowded_start_is_tried_again():
    crowd = {"cars": 4, "obstacles": hairpin.Obstacles(10, (0.02, 0.05), 0.08)}
    race = hairpin.Race(2000, start=hairpin.Anywhere(aside=0.5), backend="cpu", **crowd)
    assert race.reset(0).fits.all() and not race.seen.collided.any()


def test_observations_of_cones_obstacles_and_images(backend):
    obstacles, cones = hairpin.Obstacles(4, (0.1, 0.3), 1), hairpin.Cones(1, nearest=5)
    camera = hairpin.Camera(32, 24, view=4)
    race = hairpin.Race(
        3, preset="f1tenth", obstacles=obstacles, cones=cones, camera=camera, backend=backend
    )
    assert race.reset(0).observation.shape == (3, 19 + 15)
    image = race.seen.image.numpy()
    assert (image.shape, image.dtype) == ((3, 24, 32, 4), np.uint8)
    assert (image[:, 12, 16] == [255, 196, 31, 255]).all()
    left = race.seen.cone_points.numpy()[..., 1] > 0
    assert np.array_equal(race.seen.cone_colours, np.where(left, 1, -1))
    assert np.array_equal(race.course.discs.centers, race.pipeline.tracks().obstacles(obstacles))


@pytest.mark.parametrize("preset", hairpin.PRESETS)
def test_each_preset_has_a_car_like_the_real_thing(preset):
    car = hairpin.Race(1, preset=preset, backend="cpu").cars.bicycle
    assert car == hairpin.Bicycle.of_preset(preset) and 0.5 < car.limits.grip / 9.81 < 4


@pytest.mark.filterwarnings("ignore:`options` is not an option")
def test_pettingzoos_checkers_pass():
    parallel_api_test(RaceParallelEnv(4, backend="cpu"), num_cycles=300)
    parallel_seed_test(lambda: RaceParallelEnv(3, backend="cpu"))


def test_a_jax_scan_equals_the_same_steps_from_numpy():
    traced, plain = (hairpin.Race(8, max_episode_steps=20, backend="cpu") for _ in range(2))
    traced.reset(1), plain.reset(1)
    actions = np.random.default_rng(0).uniform(-1, 1, (60, 8, 2)).astype(np.float32)
    step = step_function(traced)
    _, scanned = jax.jit(lambda rows: jax.lax.scan(lambda _, row: (0, step(row)), 0, rows))(actions)
    stepped = [dict(plain.step(row)) for row in actions]
    assert scanned["ended"].sum() >= 16
    for name, got in scanned.items():
        assert np.array_equal(got, [each[name] for each in stepped]), name
