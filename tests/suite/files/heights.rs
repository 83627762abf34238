//! Heights and banking in files.

use hairpin::io::Adjustment;
use hairpin::{Field, Seeds};

use super::*;
use crate::common::make;

fn angle(index: usize) -> f64 {
    index as f64 * TAU / 48.0
}

/// The oval, with equal widths so that a table of borders gives its centerline back.
fn hilly_oval() -> Road {
    Road {
        left_width: vec![3.25; 48],
        height: (0..48).map(|index| 100.0 + 6.0 * angle(index).sin()).collect(),
        bank: (0..48).map(|index| -0.2 - 0.1 * angle(index).cos()).collect(),
        ..oval([0.0; 2])
    }
}

fn load_rows(
    header: &str,
    options: &LoadOptions,
    row: impl Fn(&Road, usize) -> Vec<f64>,
) -> Loaded {
    let line =
        |index| Vec::from_iter(row(&hilly_oval(), index).iter().map(f64::to_string)).join(",");
    let text = format!("{header}\n{}", Vec::from_iter((0..48).map(line)).join("\n"));
    load_bytes("a.csv", text.replace("NaN", ""), options).unwrap()
}

#[track_caller]
fn assert_close(found: &[f64], wanted: &[f64], tolerance: f64) {
    assert_eq!(found.len(), wanted.len());
    found.iter().zip(wanted).for_each(|(&found, &wanted)| assert_near(found, wanted, tolerance));
}

#[test]
fn a_table_gives_heights_and_banking_under_any_of_their_names() {
    let wanted = hilly_oval();
    for (header, length, turn) in [
        ("x,y,z,banking_rad", 1.0, 1.0),
        ("X,Y,Elevation (ft),Bank angle (deg)", 1.0 / 0.3048, 1f64.to_degrees()),
        ("x,y,altitude,bank", 1.0, 1.0),
    ] {
        let row = |road: &Road, at: usize| {
            [&road.center[at][..], &[road.height[at] * length, road.bank[at] * turn]].concat()
        };
        let road = only_road(&load_rows(header, &wide(6.5), row));
        assert_close(&road.height, &wanted.height, 1e-4);
        assert_close(&road.bank, &wanted.bank, 1e-6);
        let reversed = LoadOptions { config: config("direction = 'clockwise'"), ..wide(6.5) };
        assert_near(only_road(&load_rows(header, &reversed, row)).bank[1], -wanted.bank[47], 1e-6);
        assert!(
            !load_rows(header, &LoadOptions { flat: true, ..wide(6.5) }, row).tracks.is_hilly()
        );
    }
}

#[test]
fn gaps_are_bridged_zeros_are_flat_and_unclear_banking_is_reported() {
    let with = |header, third: fn(&Road, usize) -> f64| {
        load_rows(header, &wide(6.5), |road, at| {
            [&road.center[at][..], &[third(road, at)]].concat()
        })
    };
    let sparse = with("x,y,z", |road, at| if at % 2 == 1 { road.height[at] } else { f64::NAN });
    assert_close(&only_road(&sparse).height, &hilly_oval().height, 0.06);
    assert!(!with("x,y,z", |_, _| 0.0).tracks.is_hilly());
    assert!(!with("x,y,phi_rad", |_, at| angle(at)).tracks.is_hilly());
    let degrees = with("x,y,banking", |road, at| road.bank[at].to_degrees());
    assert!(!degrees.tracks.is_hilly() && degrees.adjustments == [(0, Adjustment::BankingLeftOut)]);
}

#[test]
fn tums_rolled_widths_lie_along_the_surface() {
    let row = |road: &Road, at: usize| {
        let width = 3.25 / road.bank[at].cos();
        [&road.center[at][..], &[100.0, road.bank[at], -width, width]].concat()
    };
    let road = only_road(&load_rows(
        "x_m,y_m,z_m,phi_rad,w_tr_right_m,w_tr_left_m",
        &LoadOptions::default(),
        row,
    ));
    assert_same_road(&road, &hilly_oval());
    assert_close(&road.bank, &hilly_oval().bank, 1e-6);
}

#[test]
fn gpx_gives_elevations_and_a_second_lap_leaves_no_step() {
    let point = |index: usize| {
        let (latitude, longitude) =
            (47.0 + 0.001 * angle(index).sin(), 12.0 + 0.002 * angle(index).cos());
        let height = 500.0 + 5.0 * angle(index).sin() + 0.05 * index as f64;
        format!(
            "<trkpt lat='{latitude}' lon='{longitude}'><ele> {height} </ele><extensions><ele>9</ele></extensions></trkpt>"
        )
    };
    let text = format!(
        "<gpx><wpt><ele>1</ele></wpt><trk><trkseg>{}</trkseg></trk></gpx>",
        String::from_iter((0..70).map(point))
    );
    let road = only_road(&load_bytes("a.gpx", text, &wide(8.0)).unwrap());
    let wanted = Vec::from_iter((0..48).map(|index| 500.0 + 5.0 * angle(index).sin()));
    assert_close(&road.height, &wanted, 0.05);
}

#[test]
fn tumrt_scaling_and_relaxing_keep_the_heights() {
    let (wanted, (_folder, path)) = (hilly_oval(), scratch("a.csv"));
    io::save(&path, &judged(&[hilly_oval()]), &in_metres(), &as_format(Format::Tumrt)).unwrap();
    let road = only_road(&io::load(&path, &LoadOptions::default()).unwrap());
    assert_same_road(&road, &wanted);
    assert_close(&road.height, &wanted.height, 1e-4);
    assert_close(&road.bank, &wanted.bank, 1e-4);
    assert_near(only_road(&io::load(&path, &wide(0.65)).unwrap()).height[12], 10.6, 1e-3);

    let relaxed = only_road(
        &io::load(&path, &LoadOptions { relax: true, ..LoadOptions::default() }).unwrap(),
    );
    for (([_, y], height), bank) in relaxed.center.iter().zip(&relaxed.height).zip(&relaxed.bank) {
        assert!((height - 100.0 - y / 10.0).abs() < 0.1 && (-0.301..-0.099).contains(bank));
    }
    let other_hills = LoadOptions { config: config("height_range = 3"), ..LoadOptions::default() };
    assert_refused(io::load(&path, &other_hills), "pass `flat`");
    let raised = only_road(&io::load(&path, &LoadOptions { flat: true, ..other_hills }).unwrap());
    assert!(raised.height[0] == 0.0 && raised.height.iter().any(|height| height.abs() > 1.0));
}

#[test]
fn batches_read_back_whole_and_other_formats_say_that_they_are_flat() {
    let config =
        config("metres = true\nscale = 100\nhalf_width = 4\nheight_range = [4, 8]\nmax_bank = 0.1");
    let tracks = make(&config, Seeds::run(0, 2), &Device::cpu());
    for format in of_roads() {
        let (_folder, path) = scratch(&format!("a{}", format.extension()));
        let saved = io::save(&path, &tracks, &config, &as_format(format)).unwrap();
        assert_eq!(saved.flattened, !format.has_height(), "{format}");
        if matches!(format, Format::Npz | Format::Json) {
            let loaded = io::load(&path, &LoadOptions::default()).unwrap();
            assert_eq!(loaded.config, config);
            assert!(
                loaded.tracks.iter().zip(tracks.iter()).all(|(a, b)| a.to_road() == b.to_road())
            );
            let flat =
                io::load(&path, &LoadOptions { flat: true, ..LoadOptions::default() }).unwrap();
            assert!(flat.tracks.fields().all(|field| field != Field::Height));
        }
    }
}

#[test]
fn tiling_and_terrains_have_limits() {
    let (tracks, (_folder, path)) = (judged(&[hilly_oval(), hilly_oval()]), scratch("a.xml"));
    let save = |options| io::save(&path, &tracks, &in_metres(), &options);
    assert_refused(
        save(SaveOptions { tile: true, ..as_format(Format::Tumrt) }),
        "`tile` does not apply",
    );
    assert_refused(
        save(SaveOptions { tile: true, resolution: Some(0.01), ..SaveOptions::default() }),
        "coarser `resolution`",
    );
    assert!(!path.exists());
    assert_eq!(save(SaveOptions { tile: true, ..SaveOptions::default() }).unwrap().written, 2);
    assert!(path.is_file());
}
