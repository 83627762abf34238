//! Heights and banking, measured again in `f64`.

use hairpin::{Batches, Config, Device, Field, Pipeline, Road, Seeds, Track};
use proptest::prelude::*;

use crate::common::{config, devices, edges, filled, hilly_grand_prix, make, same, seeded};

/// What a track's hills come to.
#[derive(Debug)]
struct Relief {
    range: f64,
    grade: f64,
    vertical_radius: f64,
    bank: f64,
    grade_at_start: f64,
}

fn most(values: impl IntoIterator<Item = f64>) -> f64 {
    values.into_iter().fold(f64::MIN, f64::max)
}

fn relief(track: Track) -> Relief {
    let (Road { height, bank, .. }, count) = (track.to_road(), track.count());
    let runs = Vec::from_iter(edges(track.center()).iter().map(|edge| edge.length()));
    let grade =
        |edge: usize| (height[(edge + 1) % count] - height[edge % count]) / runs[edge % count];
    let bend = |edge| {
        2.0 * (grade(edge + 1) - grade(edge)).abs() / (runs[edge] + runs[(edge + 1) % count])
    };
    Relief {
        range: most(height.iter().copied()) + most(height.iter().map(|height| -height)),
        grade: most((0..count).map(|edge| grade(edge).abs())),
        vertical_radius: 1.0 / most((0..count).map(bend)),
        bank: most(bank.iter().map(|bank| bank.abs())),
        grade_at_start: grade(0).midpoint(grade(count - 1)).abs(),
    }
}

#[track_caller]
fn assert_within(track: Track, [range, grade, radius, bank]: [f64; 4]) -> Relief {
    let found = relief(track);
    let keeps = found.range <= range && found.grade <= grade && found.vertical_radius >= radius;
    assert!(keeps && found.bank <= bank, "{track:?}: {found:?}");
    assert_eq!((track.height().unwrap()[0], track.bank().unwrap()[0]), (0.0, 0.0));
    found
}

#[test]
fn grand_prix_tracks_keep_their_limits_and_use_most_of_their_range() {
    let count = std::env::var("HAIRPIN_TEST_HILLS").map_or(1000, |count| count.parse().unwrap());
    let mut ranges = Vec::new();
    for tracks in Batches::new(&hilly_grand_prix(), Seeds::run(0, count), &Device::cpu()).unwrap() {
        for track in tracks.unwrap().iter() {
            let found = assert_within(track, [60.0, 0.12, 400.0, 0.15]);
            assert!(
                track.is_valid() && found.grade_at_start < 0.01 && found.bank > 0.149,
                "{found:?}"
            );
            ranges.push(found.range);
        }
    }
    ranges.sort_by(f64::total_cmp);
    println!("ranges from {:.1}, with a median of {:.1}", ranges[0], ranges[count / 2]);
    assert!(ranges[count / 2] >= 48.0);
}

#[test]
fn banking_leans_into_corners_and_more_into_tighter_ones() {
    let tracks = make(&hilly_grand_prix(), Seeds::run(1, 100), &Device::cpu());
    // By radius: under 50 m, under 150 m, and under 400 m.
    let mut sums = [(0.0, 0.0); 3];
    for track in tracks.iter() {
        let bank = track.bank().unwrap();
        assert!(bank.windows(2).all(|pair| (pair[1] - pair[0]).abs() < 0.025));
        for (bend, bank) in track.curvature().iter().zip(bank) {
            if let Some(kind) =
                [50.0, 150.0, 400.0].iter().position(|radius| bend.abs() * radius > 1.0)
            {
                sums[kind] = (sums[kind].0 - bank * bend.signum(), sums[kind].1 + 1.0);
            }
        }
    }
    let [tight, middling, wide] = sums.map(|(sum, count)| sum / count);
    assert!(tight > 0.1 && tight > middling && middling > wide && wide > 0.0, "{sums:?}");
}

#[test]
fn stretches_side_by_side_have_like_heights() {
    for track in make(&hilly_grand_prix(), Seeds::run(2, 40), &Device::cpu()).iter() {
        let points = Vec::from_iter(track.center().iter().zip(track.height().unwrap()).step_by(2));
        for (index, (a, low)) in points.iter().enumerate() {
            for (b, high) in &points[..index] {
                assert!((*high - *low).abs() < 0.3 * (a[0] - b[0]).hypot(a[1] - b[1]), "{track:?}");
            }
        }
    }
}

fn powers(of_ten: std::ops::Range<f64>) -> impl Strategy<Value = f64> {
    of_ten.prop_map(|power| f64::from(10f64.powf(power) as f32))
}

proptest! {
    #![proptest_config(seeded(16))]

    #[test]
    fn any_limits_hold_on_every_backend_and_leave_the_plan_alone(
        range in powers(-3.0..1.0),
        grade in powers(-2.0..0.3),
        radius in powers(-2.0..2.0),
        bank in powers(-2.0..0.0),
        length in proptest::option::of(powers(-2.0..2.0)),
        run: u64,
    ) {
        let mut hilly = config(&format!(
            "height_range = {range}\nmax_grade = {grade}\nmin_vertical_radius = {radius}\nmax_bank = {bank}"
        ));
        hilly.hills.hill_length = length.map(Into::into);
        let reference = make(&hilly, Seeds::run(run, 4), &Device::cpu());
        let flat = make(&Config::default(), Seeds::run(run, 4), &Device::cpu());
        prop_assert!(flat.iter().zip(reference.iter()).all(|(flat, hilly)| same(flat, hilly)));
        for device in devices() {
            for (track, wanted) in make(&hilly, Seeds::run(run, 4), &device).iter().zip(reference.iter()) {
                let found = assert_within(track, [range, grade, radius, bank]);
                let used = [found.range / range, found.grade / grade, radius / found.vertical_radius];
                prop_assert!(most(used) > 0.97, "{found:?}");
                let pairs = track.height().unwrap().iter().zip(wanted.height().unwrap());
                let apart = most(pairs.map(|(got, wanted)| f64::from(got - wanted).abs()));
                prop_assert!(apart < 0.03 * found.range, "{apart} of {found:?}");
            }
        }
    }
}

#[test]
fn a_flat_pipeline_takes_on_hills_for_each_track() {
    for device in devices() {
        let (mut pipeline, flat) = filled(&Config::default(), 3, &device);
        assert!(!flat.is_hilly() && flat.words(Field::Height).is_empty());
        pipeline
            .set_config(&config("max_grade = 2\nmin_vertical_radius = [0.001, 0.002]"))
            .unwrap();
        pipeline.set_per_track("height_range", Some(&[0.0, 0.0625, 0.125])).unwrap();
        pipeline.regenerate(&[0, 2]).unwrap();
        let tracks = pipeline.tracks().unwrap();
        assert!(same(tracks.get(1).unwrap(), flat.get(1).unwrap()));
        let ranges = Vec::from_iter(tracks.iter().map(|track| (relief(track).range * 1e3).round()));
        assert_eq!(ranges, [0.0, 0.0, 125.0]);
    }
    let (mut fixed, _) = filled(&Config::default(), 1, &Device::cpu());
    unsafe { fixed.set_in_place().unwrap() };
    let refusal = fixed.set_config(&config("max_bank = 0.1")).unwrap_err();
    assert!(refusal.to_string().contains("start it from a config with hills"), "{refusal}");
}

#[test]
fn own_roads_keep_their_heights_and_others_get_the_configs() {
    let plain =
        make(&Config::default(), Seeds::run(4, 1), &Device::cpu()).get(0).unwrap().to_road();
    let height =
        Vec::from_iter((0..plain.center.len()).map(|index| 3.0 + f64::from(index as u8) / 64.0));
    let own = Road { height: height.clone(), ..plain.clone() };
    let hilly = config("height_range = 0.03125\nmax_bank = 0.25");
    for device in devices() {
        let roads = Pipeline::from_roads(&hilly, &[own.clone(), plain.clone()], &device).unwrap();
        let tracks = roads.tracks().unwrap();
        assert_eq!(tracks.get(0).unwrap().to_road().height, height);
        let relaxed = Pipeline::from_centerlines(&hilly, &[&plain.center], &device)
            .unwrap()
            .tracks()
            .unwrap();
        for track in [tracks.get(1).unwrap(), relaxed.get(0).unwrap()] {
            assert!(assert_within(track, [0.03125, 0.1, 3.99, 0.25]).range > 0.01);
        }
    }
    for (wrong, words) in [
        (Road { bank: vec![0.1], ..plain.clone() }, "one `height` and one `bank` for each point"),
        (Road { bank: vec![20.0; height.len()], ..plain.clone() }, "the most is 1.4 radians"),
        (Road { height: vec![f64::NAN; height.len()], ..plain }, "a NaN"),
    ] {
        let refusal =
            Pipeline::from_roads(&Config::default(), &[wrong], &Device::cpu()).unwrap_err();
        assert!(refusal.to_string().contains(words), "{refusal}");
    }
}
