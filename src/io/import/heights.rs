//! Carrying a file's heights and banking over to the road that is made of it.

use kurbo::{Line, ParamCurveNearest, Point};
use rstar::RTree;
use rstar::primitives::GeomWithData;

use super::edge_index::EdgeIndex;
use super::{Sample, polyline};
use crate::io::geometry::Side;
use crate::track::Layout;
use crate::{Field, Result, Road, Track, Tracks};

fn mix(from: f64, to: f64, share: f64) -> f64 {
    from + share * (to - from)
}

/// Gives a sample that lacks a height or a banking the one between those before and after it.
pub fn fill_gaps(samples: &mut [Sample]) {
    let columns: [fn(&mut Sample) -> &mut f64; 4] = [
        |it| &mut it.heights[0],
        |it| &mut it.heights[1],
        |it| &mut it.heights[2],
        |it| &mut it.bank,
    ];
    let count = samples.len();
    for column in columns {
        let known =
            Vec::from_iter((0..count).filter(|&index| !column(&mut samples[index]).is_nan()));
        let next = known.iter().skip(1).copied().chain(known.first().map(|first| first + count));
        for (&from, to) in known.iter().zip(next) {
            let ends = [from, to % count].map(|end| *column(&mut samples[end]));
            for index in from + 1..to {
                let share = (index - from) as f64 / (to - from) as f64;
                *column(&mut samples[index % count]) = mix(ends[0], ends[1], share);
            }
        }
    }
}

/// Sets the heights and banking of a `road` that was laid between the borders of `rows`, from where
/// its cross-sections meet those. A file's rows may be askew to the road.
pub fn take_from_borders(road: &mut [Sample], rows: &[Sample]) {
    if rows[0].heights[1..].iter().any(|height| height.is_nan()) {
        return;
    }
    let borders =
        [0, 1].map(|side| Vec::from_iter(rows.iter().filter_map(|row| Some(row.borders?[side]))));
    let indices = borders.each_ref().map(|border| EdgeIndex::new(border));
    let tangents = polyline::tangents(&polyline::centers(road));
    for (sample, tangent) in road.iter_mut().zip(tangents) {
        let [left, right] = Side::BOTH.map(|side| {
            let reach = sample.widths[side as usize] * side.outward(tangent);
            let ray = Line::new(sample.center, sample.center + 2.0 * reach);
            let met = (0..2)
                .flat_map(|border| indices[border].crossings(ray).map(move |met| (border, met)));
            let nearest = met.min_by(|a, b| (a.1.1 - 0.5).abs().total_cmp(&(b.1.1 - 0.5).abs()));
            nearest.map_or(f64::NAN, |(border, (edge, _))| {
                let ends = [edge, (edge + 1) % rows.len()];
                let line = Line::new(borders[border][ends[0]], borders[border][ends[1]]);
                let [from, to] = ends.map(|end| rows[end].heights[1 + border]);
                mix(from, to, line.nearest(sample.center + reach, 0.0).t)
            })
        });
        let slope = (left - right) / (2.0 * sample.half_width());
        (sample.heights[0], sample.bank) = (right + slope * sample.widths[1], slope.atan());
    }
    fill_gaps(road);
}

/// The height and the banking of the nearest point of `road`, for each point of `track`.
fn draped(track: Track, road: &Road) -> Vec<[f64; 2]> {
    let points = Vec::from_iter(road.center.iter().map(|&[x, y]| Point::new(x, y)));
    let edges = road.center.iter().zip(road.center.iter().cycle().skip(1)).enumerate();
    let edge =
        |(index, (&from, &to))| GeomWithData::new(rstar::primitives::Line::new(from, to), index);
    let tree = RTree::bulk_load(edges.map(edge).collect());
    let at = |(place, [east, north]): ([f64; 2], [f32; 2])| {
        let edge = tree.nearest_neighbor(place).map_or(0, |nearest| nearest.data);
        let next = (edge + 1) % points.len();
        let share =
            Line::new(points[edge], points[next]).nearest(Point::new(place[0], place[1]), 0.0).t;
        let [height, bank] = [&road.height, &road.bank]
            .map(|row| if row.is_empty() { 0.0 } else { mix(row[edge], row[next], share) });
        let is_reversed =
            (points[next] - points[edge]).dot((east.into(), north.into()).into()) < 0.0;
        [height, if is_reversed { -bank } else { bank }]
    };
    track.to_road().center.into_iter().zip(track.tangents()).map(at).collect()
}

/// `tracks`, which are `roads` relaxed, with the heights and banking of those.
pub fn drape(tracks: &Tracks, roads: &[Road]) -> Result<Tracks> {
    let hills = Vec::from_iter(tracks.iter().zip(roads).map(|(track, road)| draped(track, road)));
    let layout = Layout { hilly: true, ..tracks.layout() };
    Tracks::from_fields(layout, tracks.unnumbered_configs(), |field, words| {
        if !field.is_of_hills() {
            words.copy_from_slice(tracks.words(field));
            return Ok(());
        }
        for (row, pairs) in words.chunks_mut(layout.capacity).zip(&hills) {
            for (word, pair) in row.iter_mut().zip(pairs) {
                *word = (pair[usize::from(field == Field::Bank)] as f32).to_bits();
            }
        }
        Ok(())
    })
}
