//! The outlines of the ground that lies above a height, for pictures.

use std::collections::HashMap;

/// Closed lines in columns and rows, round the nodes of a square grid with so many a `side` whose
/// `heights` are over `level`. They are to be filled by the even-odd rule (marching squares).
pub fn above(heights: &[f32], side: usize, level: f32) -> Vec<Vec<[f32; 2]>> {
    type Node = [i32; 2];
    let last = side as i32 - 1;
    let height = |[column, row]: Node| {
        let is_inside = (0..=last).contains(&column) && (0..=last).contains(&row);
        is_inside.then(|| heights[row as usize * side + column as usize])
    };
    let is_high = |node| height(node).is_some_and(|height| height > level);
    // A line crosses the grid's edges from a high node to a low one. Each such edge leads to the next.
    let (mut next, mut starts) = (HashMap::new(), Vec::new());
    for [column, row] in (-1..=last).flat_map(|row| (-1..=last).map(move |column| [column, row])) {
        let corners = [[column, row], [column + 1, row], [column + 1, row + 1], [column, row + 1]];
        let high = corners.map(is_high);
        for first in (0..4).filter(|&corner| high[corner] && !high[(corner + 1) % 4]) {
            let rise = (first + 2..).find(|corner| high[corner % 4]).unwrap_or(first);
            let edge = (corners[first], corners[(first + 1) % 4]);
            next.insert(edge, (corners[rise % 4], corners[(rise + 3) % 4]));
            starts.push(edge);
        }
    }
    let crossing = |(high, low): (Node, Node)| {
        let share =
            height(high).zip(height(low)).map_or(0.0, |(from, to)| (from - level) / (from - to));
        [0, 1].map(|axis| high[axis] as f32 + share * (low[axis] - high[axis]) as f32)
    };
    let trace = |start| {
        let edges = std::iter::successors(next.remove(&start), |edge| next.remove(edge));
        Some(Vec::from_iter(edges.map(crossing))).filter(|line| !line.is_empty())
    };
    starts.into_iter().filter_map(trace).collect()
}

#[test]
fn a_cone_has_a_circle_for_its_contour_and_a_crater_two() {
    let radius = |index: usize| (index as f32 % 21.0 - 10.0).hypot((index / 21) as f32 - 10.0);
    let crater = Vec::from_iter((0..21 * 21).map(|index| -(radius(index) - 6.0).abs()));
    let lines = above(&crater, 21, -2.0);
    assert_eq!(lines.len(), 2);
    for (line, wanted) in lines.iter().zip([8.0, 4.0]) {
        assert!(line.iter().all(|[x, y]| ((x - 10.0).hypot(y - 10.0) - wanted).abs() < 0.05));
    }
}
