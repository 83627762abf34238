import numpy as np
import pytest

import hairpin


@pytest.mark.parametrize("preset", hairpin.GATE_PRESETS)
def test_courses_equal_the_commands(preset, command, tmp_path):
    command("gates", "--preset", preset, "--count", 9, "--backend", "cpu", "-o", "theirs.npz")
    ours, theirs = hairpin.gates(9, preset=preset, backend="cpu"), np.load(tmp_path / "theirs.npz")
    assert ours.valid.all()
    for name in ["position", "orientation", "count", "line", "gate_width"]:
        assert np.array_equal(getattr(ours, name), theirs[name]), name


def test_flying_the_line_passes_every_gate(backend):
    pipeline = hairpin.Pipeline(4, preset="fpv", difficulty=1, backend=backend)
    course, courses = hairpin.GateCourse(pipeline), pipeline.tracks()
    line, count = courses.line.numpy(), courses.line_count.numpy()
    laps = np.zeros(4)
    for step in range(count.max() + 3):
        answers = course.step(line[range(4), np.minimum(step, count + 2) % count])
        assert not (answers.collided.any() or answers.missed.any() or answers.wrong_gate.any())
        laps = answers.laps.numpy()
    assert (laps == 1).all() and (answers.checkpoints.numpy() >= courses.count.numpy()).all()


def test_the_users_own_gates_are_judged():
    made = hairpin.gates(1, preset="crazyflie", backend="cpu")[0]
    poses = np.c_[made.position, made.orientation]
    touching = np.r_[poses, poses[:1] + np.float32([0.01, 0, 0, 0, 0, 0, 0])]
    with pytest.warns(hairpin.InvalidTracksWarning):
        courses = hairpin.Tracks.from_gates([poses, touching], preset="crazyflie", backend="cpu")
    assert courses.valid.numpy().tolist() == [True, False]
    assert hairpin.GateCourse(hairpin.Pipeline.from_tracks(courses)).reset().shape == (2, 7)


def test_each_kind_of_course_refuses_the_other_kind_of_track():
    with pytest.raises(ValueError, match="gate courses"):
        hairpin.Course(hairpin.Pipeline(1, preset="fpv"))
    with pytest.raises(ValueError, match="these are roads"):
        hairpin.GateCourse(hairpin.Pipeline(1))
