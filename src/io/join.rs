//! Making one batch of tracks from several, and changing their size.

use bytemuck::{cast, cast_slice, cast_slice_mut};

use crate::config::ConfigHistory;
use crate::stages::road::MIN_POINTS;
use crate::track::Layout;
use crate::{Error, Field, Result, Track, Tracks};

/// The tracks of `batches` in one, each scaled about the origin by its `factor`. They keep their
/// seeds, their configs and their verdicts.
pub fn join(batches: &[Tracks], factor: impl Fn(Track) -> f64) -> Result<Tracks> {
    let all = batches.iter().flat_map(|batch| batch.iter().map(move |track| (batch, track)));
    let all = Vec::from_iter(all.map(|(batch, track)| (batch, track, factor(track))));
    let capacity = batches.iter().map(Tracks::capacity).fold(MIN_POINTS, usize::max);
    let gates = batches.iter().map(|batch| batch.layout().gates).max().unwrap_or(0);
    if batches.iter().any(|batch| batch.has_gates() != (gates != 0)) {
        return Err(Error::Input("roads and gate courses cannot be in one batch".into()));
    }
    let layout =
        Layout { tracks: all.len(), capacity, hilly: batches.iter().any(Tracks::is_hilly), gates };
    let configs = ConfigHistory::of_tracks(all.iter().map(|(_, track, _)| track.config()));
    Tracks::from_fields(layout, configs, |field, words| {
        let each = layout.range(field, 0..1).len();
        for (target, &(batch, track, factor)) in words.chunks_mut(each).zip(&all) {
            let given = batch.of_track(field, track.index());
            target[..given.len()].copy_from_slice(given);
            scale(field, target, factor);
        }
        Ok(())
    })
}

fn scale(field: Field, words: &mut [u32], factor: f64) {
    let factor = match field {
        Field::Center
        | Field::Left
        | Field::Right
        | Field::ArcLength
        | Field::Height
        | Field::Length
        | Field::HalfWidth
        | Field::MinRadius
        | Field::LongestStraight => factor,
        Field::Curvature => factor.recip(),
        Field::Origin => {
            let scaled = |&value: &[u32; 2]| cast::<f64, [u32; 2]>(cast::<_, f64>(value) * factor);
            let origin = Vec::from_iter(cast_slice(words).iter().flat_map(scaled));
            return words.copy_from_slice(&origin);
        }
        _ => return,
    };
    for value in cast_slice_mut::<_, f32>(words) {
        *value = ((f64::from(*value) * factor) as f32).clamp(f32::MIN, f32::MAX);
    }
}
