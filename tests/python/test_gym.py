import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from gymnasium.vector import AutoresetMode
from gymnasium.wrappers import vector as wrappers
from helpers import careful, circle

import hairpin
from hairpin.gym import RaceVectorEnv

FLAT_OUT = np.tile(np.float32([0, 1]), (8, 1))


def make(**options):
    return gymnasium.make_vec("hairpin/Race-v0", 8, **{"backend": "cpu", **options})


def test_a_careful_driver_laps_and_earns_the_lap(backend):
    env = make(backend=backend)
    observation, info = env.reset(seed=4)
    tracks = hairpin.generate(8, seed=4, backend=backend)
    assert np.array_equal(info["track_seed"], tracks.seed)
    earned, running = np.zeros(8), np.ones(8, bool)
    while running.any():
        observation, reward, terminated, truncated, info = env.step(careful(observation))
        assert observation in env.observation_space
        assert not (terminated & running).any()
        assert (info["laps"][truncated] == 1).all()
        earned += reward * running
        running &= ~truncated
    reach = env.bicycle.limits.top_speed * env.bicycle.time_step
    np.testing.assert_allclose(earned * reach, tracks.length, rtol=0.01)


def until_a_crash(env):
    first = env.reset(seed=0)[1]["track_seed"]
    for _ in range(500):
        observation, reward, terminated, _, info = env.step(FLAT_OUT)
        if terminated.any():
            assert (reward[terminated] < -8).all() and not terminated.all()
            return first, observation, terminated, info
    pytest.fail("no car crashed")


def test_next_step_autoreset():
    env = make()
    first, observation, crashed, info = until_a_crash(env)
    assert np.array_equal(info["track_seed"], first) and (observation[:, 0] > 0).all()
    observation, reward, terminated, truncated, info = env.step(FLAT_OUT)
    assert np.array_equal(info["track_seed"] != first, crashed)
    assert np.array_equal(observation[:, 0] == 0, crashed)
    assert not (reward[crashed].any() or terminated[crashed].any() or truncated[crashed].any())


def test_same_step_autoreset():
    last = until_a_crash(make())[1]
    first, observation, crashed, info = until_a_crash(make(autoreset_mode=AutoresetMode.SAME_STEP))
    assert np.array_equal(info["track_seed"] != first, crashed)
    assert np.array_equal(info["_final_obs"], crashed)
    assert np.array_equal(np.stack(info["final_obs"][crashed]), last[crashed])
    assert np.array_equal(observation[~crashed], last[~crashed])
    assert np.array_equal(info["final_info"]["track_seed"], first)


def test_resets_by_hand():
    env = make(autoreset_mode=AutoresetMode.DISABLED)
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step(FLAT_OUT)
    first, _, crashed, _ = until_a_crash(env)
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step(FLAT_OUT)
    _, info = env.reset(options={"reset_mask": crashed})
    assert np.array_equal(info["track_seed"] != first, crashed)
    env.step(FLAT_OUT)


def test_a_seed_fixes_every_episode():
    env = make(start=hairpin.Anywhere(aside=0.3), lidar=hairpin.Lidar.fan(5, 3, 1))

    def run(seed):
        env.reset(seed=seed)
        return np.array([env.step(FLAT_OUT)[0] for _ in range(120)])

    assert run(1).shape == (120, 8, 24)
    assert np.array_equal(run(1), run(1)) and not np.array_equal(run(1), run(2))


def test_invalid_tracks_are_never_driven():
    env = make(max_attempts=1, half_width=0.16, max_episode_steps=1)
    env.reset(seed=0)
    for _ in range(20):
        env.step(FLAT_OUT)
        assert env.pipeline.tracks().valid.all()
    with pytest.raises(ValueError, match="8 of them invalid"):
        make(max_attempts=1, min_lap_length=1000)


def test_under_gymnasiums_vector_wrappers():
    env = make(render_mode="rgb_array")
    assert isinstance(env, RaceVectorEnv)
    for wrap in [
        wrappers.RecordEpisodeStatistics,
        wrappers.ClipAction,
        wrappers.FlattenObservation,
        wrappers.NormalizeObservation,
        wrappers.NormalizeReward,
        lambda inner: wrappers.DtypeObservation(inner, np.float64),
        wrappers.DictInfoToList,
    ]:
        env = wrap(env)
    env.reset(seed=0)
    lengths, episodes = np.zeros(8), 0
    for _ in range(200):
        observation, reward, terminated, truncated, infos = env.step(3 * FLAT_OUT)
        assert observation.dtype == np.float64 and np.isfinite([*observation.flat, *reward]).all()
        lengths += 1
        for slot in np.flatnonzero(terminated | truncated):
            assert infos[slot]["episode"]["l"] == lengths[slot]
            lengths[slot], episodes = -1, episodes + 1
    assert episodes > 16
    assert len(env.render()) == 8
    env.close()


def test_a_frame_shows_the_car_on_its_road():
    env = make(render_mode="rgb_array", max_frames=3)
    env.reset(seed=0)
    frames = env.render()
    assert [(frame.shape, frame.dtype) for frame in frames] == [((256, 256, 3), np.uint8)] * 3
    tracks = env.pipeline.tracks()
    for frame, track in zip(frames, tracks, strict=False):
        assert frame[128, 128].tolist() == [255, 196, 31]
        # A frame is 16 half-widths across, and the car faces its top.
        way = track.center[3:8] - track.center[0]
        row, column = (128 - 160 * way @ np.c_[track.tangent[0], track.normal[0]]).astype(int).T
        assert (frame[row, column] == [54, 59, 69]).all()
    assert make().render() is None


@pytest.mark.filterwarnings("ignore:.*infinity")
def test_one_environment_passes_gymnasiums_checker():
    env = gymnasium.make("hairpin/Race-v0", render_mode="rgb_array", backend="cpu")
    check_env(env.unwrapped)
    assert env.reset(seed=3)[1]["track_seed"] == hairpin.track_seeds(1, seed=3)[0]


@pytest.mark.parametrize(
    "options",
    [{"min_half_width": 0.02}, {"start": hairpin.Anywhere(aside=1, turned=1)}, {"half_width": 0.8}],
    ids=str,
)
@pytest.mark.filterwarnings("error")
def test_no_car_starts_crashed(options):
    envs = gymnasium.make_vec("hairpin/Race-v0", 256, backend="cpu", **options)
    envs.reset(seed=0)
    assert not envs.step(np.zeros((256, 2), np.float32))[2].any()


def test_a_car_that_does_not_fit_is_refused():
    with pytest.raises(ValueError, match="`bicycle` does not fit"):
        gymnasium.make("hairpin/Race-v0", bicycle=hairpin.Bicycle.for_half_width(1), backend="cpu")


@pytest.mark.parametrize(("asked", "steps"), [(None, 10_000), (10_050, 10_050)])
def test_make_sets_the_length_of_an_episode(asked, steps):
    env = gymnasium.make("hairpin/Race-v0", max_episode_steps=asked, backend="cpu")
    env.reset(seed=0)
    rest = np.zeros(2, np.float32)
    assert next(step for step in range(1, steps + 1) if env.step(rest)[3]) == steps


def test_the_users_own_road_outlasts_episodes_and_resets():
    envs = gymnasium.make_vec("hairpin/Race-v0", 2, max_episode_steps=1, backend="cpu")
    pipeline = envs.unwrapped.pipeline
    pipeline.set_roads([1], [hairpin.Road(circle(1, 60), 0.1, 0.1)])
    envs.reset(seed=0)
    for _ in range(4):
        envs.step(np.zeros((2, 2), np.float32))
    assert list(pipeline.tracks().generator) == [0, -1]
