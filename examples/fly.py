"""A point mass flies two laps of each of 1,000 gate courses, by following their lines.

python examples/fly.py
"""

import numpy as np

import hairpin

COURSES, LAPS, TIME_STEP = 1000, 2, 0.02
SPEED, THRUST, STIFFNESS = 4.0, 30.0, 100.0


def main() -> None:
    pipeline = hairpin.Pipeline(COURSES, preset="fpv", difficulty=1)
    course, courses = hairpin.GateCourse(pipeline), pipeline.tracks()
    # Each line runs on to its own first point, and the lines are laid end to end for `np.interp`.
    starts = np.r_[0, np.cumsum(courses.length.numpy().astype(float) + 1)[:-1]]
    arcs = [start + np.r_[it.line_arc_length, it.length] for start, it in zip(starts, courses)]
    arcs, points = np.concatenate(arcs), np.concatenate([[*it.line, it.line[0]] for it in courses])

    def on_line(arc: np.ndarray) -> np.ndarray:
        at = starts + arc % courses.length.numpy()
        return np.stack([np.interp(at, arcs, axis) for axis in points.T], axis=1)

    position, velocity = np.array(course.reset()[:, :3]), np.zeros((COURSES, 3))
    answers, crashed, times = course.step(position), np.zeros(COURSES, bool), np.zeros(COURSES)
    while (flying := ~crashed & (answers.laps.numpy() < LAPS)).any() and times.max() < 600:
        behind, here, ahead = (on_line(answers.arc_length.numpy() + by) for by in (-0.3, 0, 0.3))
        turning = (behind - 2 * here + ahead) * (SPEED / 0.3) ** 2
        slip = SPEED * (ahead - behind) / 0.6 - velocity
        push = turning + STIFFNESS * (here - position) + 2 * STIFFNESS**0.5 * slip
        push *= THRUST / np.maximum(np.linalg.norm(push, axis=1, keepdims=True), THRUST)
        velocity += TIME_STEP * push
        position += TIME_STEP * velocity * flying[:, None]
        answers = course.step(position)
        crashed |= answers.collided.numpy() | answers.missed.numpy()
        times += TIME_STEP * flying
    finished = ~crashed & (answers.laps.numpy() >= LAPS)
    print(f"{finished.sum()} of {COURSES} drones flew {LAPS} laps without a touch or a miss")
    print(f"the median lap took {np.median(times[finished]) / LAPS:.1f} s")


if __name__ == "__main__":
    main()
