//! Slots, seeds, per-track values, and what a pipeline refuses.

use std::sync::Arc;

use hairpin::{Batches, Config, Defects, Device, Error, Field, Generator, Pipeline, Seeds, Tracks};
use proptest::prelude::*;
use rand::SeedableRng;

use crate::common::{config, devices, filled, make, same, seeded};

proptest! {
    #![proptest_config(seeded(4))]

    #[test]
    fn a_reset_changes_its_slots_alone_and_replays(slots in prop::collection::vec(0..24usize, 0..8)) {
        for device in devices() {
            let (mut pipeline, before) = filled(&Config::default(), 24, &device);
            pipeline.regenerate(&slots).unwrap();
            let after = pipeline.tracks().unwrap();
            for (old, new) in before.iter().zip(after.iter()) {
                prop_assert_eq!(same(old, new), !slots.contains(&old.index()));
            }
            let replayed = make(&Config::default(), after.words(Field::Seed).to_vec(), &device);
            prop_assert_eq!(replayed, after);
        }
    }

    #[test]
    fn a_track_of_a_mix_equals_its_seed_made_alone(weights in prop::array::uniform5(0.2..3.0f64), run: u64) {
        let mix = hairpin::Mix::new(Generator::ALL.iter().copied().zip(weights)).unwrap();
        for track in make(&Config::new(mix), Seeds::run(run, 12), &Device::cpu()).iter() {
            let generator = Generator::ALL[track.generator_index().unwrap()];
            let alone = make(&Config::new(generator), vec![track.seed()], &Device::cpu());
            prop_assert!(same(track, alone.get(0).unwrap()), "{generator} {track:?}");
        }
    }
}

#[test]
fn a_mix_follows_its_weights() {
    let tracks = make(&config("generator = { polar = 3, voronoi = 1 }"), 0..2000, &Device::cpu());
    let count = |generator: Generator| {
        tracks.iter().filter(|t| t.generator_index() == Some(generator as usize)).count()
    };
    assert!((1440..1560).contains(&count(Generator::Polar)));
    assert_eq!(count(Generator::Polar) + count(Generator::Voronoi), 2000);
}

#[test]
fn given_seeds_go_to_their_slots() {
    for device in devices() {
        let (mut pipeline, _) = filled(&Config::default(), 8, &device);
        pipeline.regenerate_with(&[5, 2], &vec![900, 901].into()).unwrap();
        let (tracks, alone) =
            (pipeline.tracks().unwrap(), make(&Config::default(), 900..902, &device));
        assert!(same(tracks.get(5).unwrap(), alone.get(0).unwrap()));
        assert!(same(tracks.get(2).unwrap(), alone.get(1).unwrap()));
    }
}

#[test]
fn what_the_user_holds_never_changes() {
    for device in devices() {
        let (mut pipeline, held) = filled(&Config::default(), 8, &device);
        let snapshot = pipeline.resident().clone();
        pipeline.regenerate(&[1]).unwrap();
        assert!(same(pipeline.tracks().unwrap().get(0).unwrap(), held.get(0).unwrap()));
        pipeline.generate(&Seeds::run(2, 8)).unwrap();
        drop(pipeline);
        let wanted = make(&Config::default(), Seeds::run(1, 8), &device);
        assert_eq!((held, snapshot.download().unwrap()), (wanted.clone(), wanted));
    }
}

#[test]
fn the_cpu_reuses_its_memory() {
    let mut pipeline = Pipeline::new(&Config::default(), 8, &Device::cpu()).unwrap();
    let address = |pipeline: &Pipeline| pipeline.tracks().unwrap().words(Field::Center).as_ptr();
    let first = address(&pipeline);
    pipeline.set_config(&config("rad = 0.3\nhalf_width = 0.12")).unwrap();
    pipeline.generate(&Seeds::run(0, 8)).unwrap();
    assert_eq!(address(&pipeline), first);
}

#[test]
fn slots_start_empty_with_seeds_of_their_own() {
    for device in devices() {
        let mut pipeline = Pipeline::new(&Config::default(), 3, &device).unwrap();
        let empty = pipeline.tracks().unwrap();
        assert!(
            empty
                .iter()
                .all(|t| !t.is_valid() && t.defects() == Defects::DEGENERATE && t.count() == 0)
        );
        assert!(empty.floats(Field::Left).unwrap().iter().all(|&value| value == 0.0));
        pipeline.regenerate(&[0, 1]).unwrap();
        let tracks = pipeline.tracks().unwrap();
        assert!(!same(tracks.get(0).unwrap(), tracks.get(1).unwrap()));
        assert!(make(&Config::default(), 0..0, &device).is_empty());
    }
}

#[test]
fn per_track_values_equal_the_same_value_for_all() {
    let (widths, rads) = ([0.1, 0.15, 0.2, 0.12], [0.1, 0.2, 0.3, 0.4]);
    for device in devices() {
        let mut pipeline = Pipeline::new(&Config::default(), 4, &device).unwrap();
        pipeline.set_per_track("half_width", Some(&widths)).unwrap();
        pipeline.set_per_track("rad", Some(&rads)).unwrap();
        pipeline.generate(&(0..4).into()).unwrap();
        let tracks = pipeline.tracks().unwrap();
        pipeline.set_per_track("half_width", None).unwrap();
        pipeline.set_per_track("rad", None).unwrap();
        for (slot, (width, rad)) in widths.iter().zip(rads).enumerate() {
            pipeline.set_config(&config(&format!("half_width = {width}\nrad = {rad}"))).unwrap();
            pipeline.generate(&(0..4).into()).unwrap();
            assert!(same(tracks.get(slot).unwrap(), pipeline.tracks().unwrap().get(slot).unwrap()));
        }
    }
}

#[test]
fn ranges_are_drawn_from_the_seed_and_outlast_retries() {
    let ranged = config("half_width = [0.1, 0.25]\nmin_corners = 5");
    let tracks = make(&ranged, 0..400, &Device::cpu());
    let once = make(&config("half_width = [0.1, 0.25]\nmax_attempts = 1"), 0..400, &Device::cpu());
    let widths = tracks.floats(Field::HalfWidth).unwrap();
    assert!(tracks.iter().any(|track| track.attempts() > 1));
    assert_eq!(widths, once.floats(Field::HalfWidth).unwrap());
    assert!(widths.iter().all(|width| (0.1..=0.25).contains(width)));
    assert!((widths.iter().sum::<f32>() / 400.0 - 0.175).abs() < 0.006);
}

#[test]
fn bad_calls_name_their_cause_and_change_nothing() {
    let (mut pipeline, before) = filled(&config("capacity = 200"), 4, &Device::cpu());
    let refusals = [
        (pipeline.set_config(&config("capacity = 200\nscale = 3")), "capacity"),
        (pipeline.set_per_track("half_width", Some(&[0.1, 0.1, 0.01, 0.1])), "capacity"),
        (pipeline.set_per_track("scale", Some(&[1.0; 3])), "each of 4"),
        (pipeline.set_per_track("rad", Some(&[0.1, f32::NAN, 0.1, 0.1])), "`rad` must be finite"),
        (pipeline.set_per_track("rad", Some(&[0.1, -1.0, 0.1, 0.1])), "`rad` must be from"),
        (pipeline.set_per_track("num_points", Some(&[9.0; 4])), "same for all"),
        (pipeline.set_per_track("radd", Some(&[0.1; 4])), "did you mean `rad`"),
        (pipeline.generate(&Seeds::run(0, 5)), "5 seeds"),
        (pipeline.regenerate(&[1, 4]), "no slot 4"),
        (pipeline.regenerate_with(&[1, 1], &(0..2).into()), "twice"),
    ];
    for (outcome, cause) in refusals {
        let message = outcome.unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
    assert_eq!(pipeline.tracks().unwrap(), before);
    pipeline.generate(&Seeds::run(1, 4)).unwrap();
    assert_eq!(pipeline.tracks().unwrap(), before);
}

#[test]
fn a_batch_too_large_for_memory_is_an_error() {
    for device in devices() {
        let outcome = Pipeline::new(&config("capacity = 32768"), 2_000_000_000, &device);
        assert!(matches!(outcome, Err(Error::OutOfMemory { .. })), "{outcome:?}");
    }
}

#[test]
fn a_track_that_does_not_fit_is_never_cut_short() {
    let whole = make(&config("max_attempts = 1"), 0..64, &Device::cpu());
    let tight = make(&config("max_attempts = 1\ncapacity = 83"), 0..64, &Device::cpu());
    assert!((10..54).contains(&tight.valid_count()));
    for (whole, tight) in whole.iter().zip(tight.iter()) {
        match whole.count() {
            ..=83 => assert!(same(whole, tight)),
            _ => assert_eq!((tight.defects(), tight.count()), (Defects::TOO_LONG, 0)),
        }
    }
}

#[test]
fn an_interrupt_stops_a_long_call_and_leaves_empty_slots() {
    let mut pipeline =
        Pipeline::new(&Config::new(Generator::Repulsive), 20_000, &Device::cpu()).unwrap();
    pipeline.set_interrupt(Some(Arc::new(|| true)));
    let empty = Pipeline::new(pipeline.config(), 20_000, &Device::cpu()).unwrap();
    assert!(matches!(pipeline.generate(&Seeds::run(0, 20_000)), Err(Error::Interrupted)));
    assert_eq!(pipeline.tracks().unwrap(), empty.tracks().unwrap());
}

#[test]
fn batches_and_shards_cover_the_seeds_in_order() {
    let seeds = Seeds::counting_from(u32::MAX - 9, 4000);
    let whole = make(&Config::default(), seeds.clone(), &Device::cpu());
    let batches: Vec<_> = Batches::new(&Config::default(), seeds.clone(), &Device::cpu())
        .unwrap()
        .map(Result::unwrap)
        .collect();
    assert!(batches.len() > 1 && batches.iter().map(Tracks::len).sum::<usize>() == 4000);
    assert!(batches.iter().flat_map(Tracks::iter).zip(whole.iter()).all(|(a, b)| same(a, b)));
    let sharded = (0..3).flat_map(|rank| Vec::from_iter(seeds.shard(rank, 3).unwrap().iter()));
    assert!(sharded.eq(seeds.iter()));
}

#[test]
fn seeds_come_from_any_rand_generator() {
    let draw = |state| Seeds::from_rng(&mut rand::rngs::StdRng::seed_from_u64(state), 5);
    assert!(draw(1) == draw(1) && draw(1) != draw(2) && draw(1).len() == 5);
    assert_ne!(Seeds::run(1 << 32, 1), Seeds::run(0, 1));
}
