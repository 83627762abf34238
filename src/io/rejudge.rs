//! Making a stored track's verdict and measures true of its points, which may have been edited or
//! rounded since.

use std::collections::BTreeMap;

use half::f16;

use crate::pipeline::{judged_courses, remeasured};
use crate::{Defects, Element, Field, Result, Track, Tracks};

/// Tracks are judged in copies of about so many words, which stay in the caches, but of no fewer tracks.
const CHUNK_WORDS: usize = 1 << 18;
const CHUNK_TRACKS: usize = 128;
/// The fraction of a lap by which rounding alone moves a length, in `f32` and in `f16`.
const SINGLE_ERROR: f32 = 2e-4;
const HALF_ERROR: f32 = 1e-2;

/// `tracks` as a file of `f16` points gives them back.
pub fn rounded(tracks: &Tracks) -> Result<Tracks> {
    if tracks.has_gates() {
        return Err(crate::Error::setting("f16", "is too coarse for the line of a gate course"));
    }
    let round = |field: Field, words: &mut [u32]| {
        words.copy_from_slice(tracks.words(field));
        if field.is_per_point() && field.element() == Element::F32 {
            let halves = tracks.halves(field)?;
            words.iter_mut().zip(halves).for_each(|(word, half)| *word = half.to_f32().to_bits());
        }
        Ok(())
    };
    rejudged(Tracks::from_fields(tracks.layout(), tracks.unnumbered_configs(), round)?)
}

/// Adds the defects that the points have, and replaces any measures that are not theirs.
pub fn rejudged(tracks: Tracks) -> Result<Tracks> {
    // For each track that changes, the new words of the fields that do.
    let mut changes: BTreeMap<usize, Vec<(Field, Vec<u32>)>> = BTreeMap::new();
    let chunk = tracks.layout().most_tracks(CHUNK_WORDS).max(CHUNK_TRACKS);
    for indices in Vec::from_iter(0..tracks.len()).chunks(chunk) {
        let fresh = if tracks.has_gates() { judged_courses } else { remeasured }(&tracks, indices)?;
        for (stored, again) in indices.iter().flat_map(|&index| tracks.get(index)).zip(fresh.iter())
        {
            let is_edited = is_edited(stored, again);
            // Rounding alone moves no point far along the lap.
            let excused = if is_edited { Defects::empty() } else { Defects::UNEVEN };
            let is_spoiled = stored.is_valid() && !excused.contains(again.defects());
            let is_replaced = |field: &Field| match field {
                Field::Valid | Field::Defects | Field::DefectPoints => is_spoiled,
                Field::Center | Field::Left | Field::Right => false,
                _ => is_edited,
            };
            for field in tracks.fields().filter(is_replaced) {
                let words = fresh.of_track(field, again.index()).to_vec();
                changes.entry(stored.index()).or_default().push((field, words));
            }
        }
    }
    if changes.is_empty() {
        return Ok(tracks);
    }
    Tracks::from_fields(tracks.layout(), tracks.unnumbered_configs(), |field, words| {
        words.copy_from_slice(tracks.words(field));
        for (index, fields) in &changes {
            for (_, new) in fields.iter().filter(|(changed, _)| *changed == field) {
                words[index * new.len()..][..new.len()].copy_from_slice(new);
            }
        }
        Ok(())
    })
}

/// Whether the measures that were `stored` differ by more than rounding from those taken `again`.
fn is_edited(stored: Track, again: Track) -> bool {
    let is_half = |number: &f32| f16::from_f32(*number).to_f32() == *number;
    let is_rounded = stored.gates().is_none()
        && stored.center().as_flattened().iter().chain(stored.arc_length()).all(is_half);
    let error = again.length() * if is_rounded { HALF_ERROR } else { SINGLE_ERROR };
    let is_off = |(old, new): (&f32, &f32)| (old - new).abs() > error;
    // A road whose width varies keeps its greatest, which is under twice its mean.
    let widths = 0.98 * again.half_width() - error..=2.0 * again.half_width() + error;
    let is_mirrored =
        stored.winding() != again.winding() && !again.defects().contains(Defects::WRONG_TURNING);
    is_off((&stored.length(), &again.length()))
        || stored.arc_length().iter().zip(again.arc_length()).any(is_off)
        || !widths.contains(&stored.half_width()) && again.count() > 0
        || is_mirrored
}
