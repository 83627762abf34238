import numpy as np
import pytest

pytest.importorskip("stable_baselines3")

from stable_baselines3.common.vec_env import VecMonitor, VecNormalize

from hairpin.gym import RaceVectorEnv
from hairpin.sb3 import RaceVecEnv


def test_episodes_end_as_stable_baselines3_expects():
    options = {"max_episode_steps": 3, "backend": "cpu"}
    envs, plain = VecMonitor(RaceVecEnv(4, **options)), RaceVectorEnv(4, **options)
    envs = VecNormalize(envs, norm_obs=False)
    envs.seed(5)
    assert np.array_equal(envs.reset(), plain.reset(seed=[5, 6, 7, 8])[0])
    for _ in range(3):
        observations, _, ended, infos = envs.step(np.float32([[0, 1]] * 4))
        last = plain.step(np.float32([[0, 1]] * 4))[0]
    assert ended.all() and not observations[:, 0].any()
    assert np.array_equal([info["terminal_observation"] for info in infos], last)
    assert all(info["TimeLimit.truncated"] and info["episode"]["l"] == 3 for info in infos)
