//! The arrays that queries can give.

use crate::backend::named_arrays;

named_arrays! {
    /// One array of a query's [`Answers`](super::Answers).
    Output;
    /// False if the pose was NaN or infinite, the slot is empty, or a course's generated track is
    /// invalid. That row is then `collided` and `off_road`, and otherwise zero.
    Answered "answered": [Bool; 1],
    /// Distance along the lap of the centerline's nearest point, in [0, length). For a drone, that of
    /// the line's nearest point between the last gate and the next.
    ArcLength "arc_length": [F32; 1],
    /// Distance from that point, positive to the left.
    Offset "offset": [F32; 1],
    /// The heading less the road's there, in [−π, π].
    HeadingError "heading_error": [F32; 1],
    /// Distance to the left border, negative beyond it.
    LeftDistance "left_distance": [F32; 1],
    /// Distance to the right border, negative beyond it.
    RightDistance "right_distance": [F32; 1],
    /// The gap between the body and the borders, or minus the depth to which it is over one. For a
    /// drone, the gap to the nearest frame or to the floor.
    Clearance "clearance": [F32; 1],
    /// The point of a border at which that is measured.
    Nearest "nearest": [F32; 2],
    /// The unit vector along which the body gets clear of that point, into the road.
    Normal "normal": [F32; 2],
    /// Whether the clearance from the borders, a disc or a rival is negative; or whether a drone touched a
    /// frame or the floor at any time in this step.
    Collided "collided": [Bool; 1],
    /// The gap between the body and the nearest disc, negative if they overlap.
    DiscClearance "disc_clearance": [F32; 1],
    /// That disc's place among its track's, or −1 if there is none.
    DiscIndex "disc_index": [I32; 1],
    /// The point of its rim at which that is measured.
    DiscNearest "disc_nearest": [F32; 2],
    /// The unit vector along which the body gets clear of it.
    DiscNormal "disc_normal": [F32; 2],
    /// For each distance ahead, the centerline's point: x forward of the agent, y to its left.
    AheadPoints "ahead_points": [F32; 2],
    /// For each distance ahead, the road's width to the left and to the right of that point.
    AheadWidths "ahead_widths": [F32; 2],
    /// For each distance ahead, the curvature, positive in left turns.
    AheadCurvature "ahead_curvature": [F32; 1],
    /// For each ray, the distance to the first border, or the lidar's range.
    Ranges "ranges": [F32; 1],
    /// Distance along the lap earned by this step, negative in reverse.
    Gain "gain": [F32; 1],
    /// The sum of the gains since the reset.
    Progress "progress": [F32; 1],
    /// Checkpoints or gates passed in order since the reset.
    Checkpoints "checkpoints": [U32; 1],
    /// Laps completed since the reset.
    Laps "laps": [U32; 1],
    /// Whether this step moved against the direction of the road, or backwards through a gate.
    WrongWay "wrong_way": [Bool; 1],
    /// Whether any of this step's straight line was off the road.
    OffRoad "off_road": [Bool; 1],
    /// The distance along the lap and the offset to the left, measured along the road's
    /// cross-sections. On the road they vary continuously.
    RoadCoordinates "road_coordinates": [F32; 2],
    /// Distance from the racing line, positive to its left.
    LineOffset "line_offset": [F32; 1],
    /// The racing line's speed at its nearest point.
    LineSpeed "line_speed": [F32; 1],
    /// For each distance ahead along the racing line, its point in the agent's frame.
    LineAheadPoints "line_ahead_points": [F32; 2],
    /// For each distance ahead along the racing line, its speed.
    LineAheadSpeeds "line_ahead_speeds": [F32; 1],
    /// The z of the road or of the terrain under the point.
    GroundHeight "ground_height": [F32; 1],
    /// The unit vector up from the ground there.
    GroundNormal "ground_normal": [F32; 3],
    /// x, y and z.
    Position "position": [F32; 3],
    /// A quaternion x, y, z, w. It turns +x forward, +y to the left and +z up.
    Orientation "orientation": [F32; 4],
    /// For each distance ahead, the centerline's rise over its plan distance.
    AheadGrade "ahead_grade": [F32; 1],
    /// For each distance ahead, the banking in radians, positive with the left border higher.
    AheadBank "ahead_bank": [F32; 1],
    /// How many gates this step passed in their turn.
    Passed "passed": [U32; 1],
    /// Whether this step went past the next gate, within two widths of its frame from its centre.
    Missed "missed": [Bool; 1],
    /// Whether this step went forwards through a gate out of turn.
    WrongGate "wrong_gate": [Bool; 1],
    /// Whether the drone's sphere reaches through the arena's walls or ceiling.
    OutsideArena "outside_arena": [Bool; 1],
    /// The gate to pass next.
    Target "target": [U32; 1],
    /// The centres of the next gates, in the drone's frame.
    GatePositions "gate_positions": [F32; 3],
    /// Their quaternions x, y, z, w, in the drone's frame.
    GateOrientations "gate_orientations": [F32; 4],
    /// The distance raced from the start line that all share. It is negative on the grid.
    RaceDistance "race_distance": [F32; 1],
    /// 1 for the agent on its track with the greatest `race_distance`, 2 for the next, and so on.
    RacePosition "race_position": [U32; 1],
    /// The time of an agent's last whole lap, or 0 before one. For a racing line, that of a flying lap.
    LapTime "lap_time": [F32; 1],
    /// The least `lap_time` since the reset, or 0.
    BestLapTime "best_lap_time": [F32; 1],
    /// The gap between the body and the nearest other agent's, or minus the depth to which they overlap.
    RivalClearance "rival_clearance": [F32; 1],
    /// That agent's place among its track's, or −1 if there is none.
    RivalIndex "rival_index": [I32; 1],
    /// The unit vector along which the body gets clear of it.
    RivalNormal "rival_normal": [F32; 2],
    /// x, y and heading of the nearest other agents in the agent's frame, nearest first.
    RivalPoses "rival_poses": [F32; 3],
    /// Their places among the track's agents. Where there are too few, it is −1 and the pose is zero.
    RivalIndices "rival_indices": [I32; 1],
    /// The nearest cones that can be seen, in the agent's frame, nearest first.
    ConePoints "cone_points": [F32; 2],
    /// 1 for a blue cone on the left border, and −1 for a yellow one on the right. Where there are too few,
    /// it is 0 and the point is zero.
    ConeColours "cone_colours": [I32; 1],
    /// x, y and heading.
    Poses "poses": [F32; 3],
    /// x, y and z, and then a quaternion x, y, z, w.
    DronePoses "drone_poses": [F32; 7],
    /// How many of the rows of a border or of a racing line are in use.
    Count "count": [U32; 1],
    /// A speed.
    Speed "speed": [F32; 1],
    /// A racing line's points. Rows past `count` repeat the first.
    Points "points": [F32; 2],
    /// The distance along a racing line from its first point. Rows past `count` hold its length.
    Distance "distance": [F32; 1],
    /// A racing line's curvature, positive in left turns.
    Curvature "curvature": [F32; 1],
    /// The length of a racing line or of a border.
    Length "length": [F32; 1],
    /// False if the road is too narrow somewhere for a racing line's margin, or the slot is empty. In a race, false
    /// if the car started on no valid track, or touching something.
    Fits "fits": [Bool; 1],
    /// Half of a wall's box: along it, across it and upwards.
    HalfSize "half_size": [F32; 3],
    /// The ground's z at each node of a grid.
    Heightfield "heightfield": [F32; 1],
    /// At each node of a grid, the distance to the nearest border. It is positive on the road.
    SignedDistance "signed_distance": [F32; 1],
    /// The x and y of a grid's first node. Columns go along +x from there, and rows along +y.
    Corner "corner": [F32; 2],
    /// The distance from one node of a grid to the next.
    CellSize "cell_size": [F32; 1],
    /// The view from above, as red, green, blue and alpha. The agent faces its first row.
    Image "image": [U8; 4],
    /// x, y and radius. An obstacle that found no place has a radius of −1.
    Obstacles "obstacles": [F32; 3],
    /// What a driver sees.
    Observation "observation": [F32; 1],
    /// The distance gained as a share of the most that a step can move, less any penalty for a crash.
    Reward "reward": [F32; 1],
    /// Whether the car crashed in this step.
    Terminated "terminated": [Bool; 1],
    /// Whether in this step it finished its laps, ran out of steps or had its track changed.
    Truncated "truncated": [Bool; 1],
    /// Whether the car waits for the next episode.
    Done "done": [Bool; 1],
    /// Whether this step left every car on the track done.
    Ended "ended": [Bool; 1],
    /// The seed of the track that the observation is of.
    TrackSeed "track_seed": [U32; 1],
    /// Where an episode has `ended` and the next has begun in the same step, its last observation.
    FinalObservation "final_observation": [F32; 1],
    /// Likewise, the seed of its track.
    FinalTrackSeed "final_track_seed": [U32; 1],
    /// A number that changes whenever the slot's track does.
    Revision "revision": [U32; 1],
}
