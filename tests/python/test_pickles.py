"""What is pickled or copied goes on exactly as the original does."""

import copy
import multiprocessing
import pickle

import numpy as np
import pytest

import hairpin
from hairpin.gym import RaceEnv, RaceVectorEnv
from hairpin.pettingzoo import RaceParallelEnv


def pipeline(backend):
    made = hairpin.Pipeline(4, per_track={"half_width": [0.06, 0.07, 0.08, 0.09]}, backend=backend)
    made.configure(height_range=0.1)
    return made


def course(backend):
    made = pipeline(backend)
    line = hairpin.RacingLines(made) if backend == "cpu" else None
    return hairpin.Course(made, time_step=0.1, line=line, start=hairpin.Anywhere())


def cars(backend):
    tracks = pipeline(backend).tracks()
    return hairpin.Cars(tracks, hairpin.Bicycle.for_half_width(0.1), tracks.spawn(), start_speed=1)


def go_on(thing):
    """Uses it for a while, and gives all that it answered."""
    said = []
    for turn in range(12):
        mask, action = np.arange(4) == turn % 4, np.float32([0.2, 1])
        match thing:
            case hairpin.Pipeline():
                thing.regenerate(mask)
                said.append(thing.tracks().center)
            case hairpin.Course() | hairpin.GateCourse():
                poses = thing.reset(mask, new_tracks=True).numpy()
                said.extend(dict(thing.step(poses + np.float32(0.002))).values())
            case hairpin.Cars():
                thing.drive([action] * 4)
                said.append(thing.poses)
            case RaceVectorEnv():
                *arrays, info = thing.step([action] * 4)
                said.extend([*arrays, *info.values()])
            case RaceEnv():
                said.append(thing.reset()[0] if turn % 4 == 0 else thing.step(action)[0])
            case RaceParallelEnv():
                seen = (
                    thing.step(dict.fromkeys(thing.agents, action)) if turn % 4 else thing.reset()
                )
                said.extend(seen[0].values())
    return [np.asarray(each).tobytes() for each in said]


def vector_env(backend):
    env = RaceVectorEnv(4, track_seeds=range(50), max_episode_steps=5, backend=backend)
    env.reset(seed=0)
    return env


MAKERS = {
    "pipeline": pipeline,
    "course": course,
    "gate course": lambda on: hairpin.GateCourse(hairpin.Pipeline(4, preset="fpv", backend=on)),
    "cars": cars,
    "vector env": vector_env,
    "env": lambda backend: RaceEnv(backend=backend),
    "parallel env": lambda backend: RaceParallelEnv(2, backend=backend),
}


@pytest.mark.parametrize("name", MAKERS)
def test_copies_go_on_as_the_original_does(name, backend):
    original = MAKERS[name](backend)
    before = go_on(original)
    copies = [pickle.loads(pickle.dumps(original)), copy.copy(original), copy.deepcopy(original)]
    wanted = go_on(original)
    assert wanted != before
    assert all(go_on(each) == wanted for each in copies)


def test_in_another_process():
    things = [make("cpu") for make in MAKERS.values()]
    for thing in things:
        go_on(thing)
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert pool.map_async(go_on, things).get(120) == [go_on(thing) for thing in things]
