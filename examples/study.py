"""Trains with stable-baselines3 on a pool of 200 tracks, and tests on tracks outside it.

    pip install '.[sb3]'
    python examples/study.py runs/first

It saves a checkpoint after every round. Stop it whenever you like, and the same command goes on
from the last one, with every car where it was. `--rounds 5` stops by itself after five more.
"""

import argparse
import pickle
from pathlib import Path

import numpy as np
import torch
from stable_baselines3 import PPO

import hairpin
from hairpin.sb3 import RaceVecEnv

POOL, HELD_OUT = range(200), range(1000, 1500)
ENVS, STEPS, ROUNDS, UPDATES_IN_A_ROUND = 256, 32, 20, 15
TASK = {"preset": "f1tenth", "crash_penalty": 30}


def begin() -> tuple[PPO, RaceVecEnv]:
    start = hairpin.Anywhere(aside=0.3, turned=0.2)
    envs = RaceVecEnv(ENVS, track_seeds=POOL, start=start, **TASK)
    options = {"n_steps": STEPS, "batch_size": 1024, "n_epochs": 4, "gamma": 0.98}
    policy = {"log_std_init": -1}
    return PPO("MlpPolicy", envs, 1e-3, policy_kwargs=policy, seed=0, device="cpu", **options), envs


def save(model: PPO, envs: RaceVecEnv, folder: Path) -> None:
    """Writes beside the last checkpoint and then replaces it, so that a stop cannot spoil it."""
    folder.mkdir(parents=True, exist_ok=True)
    with open(folder / "next", "wb") as file:
        pickle.dump((envs, np.random.get_state(), torch.get_rng_state()), file)
        model.save(file)
    (folder / "next").replace(folder / "checkpoint")


def resume(folder: Path) -> tuple[PPO, RaceVecEnv]:
    with open(folder / "checkpoint", "rb") as file:
        envs, numpy_state, torch_state = pickle.load(file)
        model = PPO.load(file, envs, device="cpu", force_reset=False, custom_objects={"seed": None})
    np.random.set_state(numpy_state)
    torch.set_rng_state(torch_state)
    return model, envs


def test(model: PPO) -> None:
    """The second lap is a flying one, as the racing line's is."""
    race = hairpin.Race(len(HELD_OUT), laps=2, max_episode_steps=5000, autoreset="Disabled", **TASK)
    answers = race.reset(0, track_seeds=HELD_OUT)
    while not answers.done.all():
        answers = race.step(model.predict(np.array(answers.observation), deterministic=True)[0])
    car = race.cars.bicycle
    lines = hairpin.RacingLines(
        race.pipeline, "time", margin=car.body.width / 2, **car.limits._asdict()
    )
    lapped = answers.laps.numpy() == 2
    print(
        f"it drives two laps of {lapped.sum()} of {len(HELD_OUT)} held-out tracks without a touch"
    )
    if lapped.any():
        ratio = np.median(answers.lap_time[lapped] / lines.lap_time[lapped])
        print(f"its median lap takes {ratio:.3f} times as long as the racing line's")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--rounds", type=int, default=ROUNDS)
    given = parser.parse_args()
    # The network is so small that threads cost more than they save.
    torch.set_num_threads(1)
    model, envs = resume(given.folder) if (given.folder / "checkpoint").exists() else begin()
    steps = ENVS * STEPS * UPDATES_IN_A_ROUND
    for number in range(model.num_timesteps // steps, ROUNDS)[: given.rounds]:
        model.learn(steps, reset_num_timesteps=False)
        save(model, envs, given.folder)
        print(f"round {number + 1} of {ROUNDS}: {model.num_timesteps:,} steps", flush=True)
    test(model)


if __name__ == "__main__":
    main()
